//! The schema, and documents made from lines of JSON.

use bench_common::Result;
use serde::Deserialize;
use summa_core::dsl::PositionMode;
use summa_core::{Document, Field, Schema, SchemaBuilder};

#[derive(Deserialize)]
struct Row {
    id: String,
    body: String,
    price: Option<i64>,
    category: Option<String>,
    brand: Option<String>,
}

pub struct Columns {
    pub price: Field,
    pub category: Field,
    brand: Field,
}

pub struct Fields {
    pub id: Field,
    pub body: Field,
    columns: Option<Columns>,
}

pub fn schema(has_columns: bool) -> Schema {
    let mut builder = SchemaBuilder::default();
    let id = builder.add_text_field_with_tokenizer("id", true, true, "raw");
    builder.set_primary_key(id);
    let body = builder.add_text_field_with_tokenizer("body", true, true, "simple");
    builder.set_positions(body, PositionMode::TokenPosition);
    if has_columns {
        let price = builder.add_i64_field("price", false, false);
        builder.set_fast(price, true);
        for name in ["category", "brand"] {
            let keyword = builder.add_text_field_with_tokenizer(name, true, false, "raw");
            builder.set_fast(keyword, true);
        }
    }
    builder.build()
}

fn columns_of(schema: &Schema) -> Option<Columns> {
    Some(Columns {
        price: schema.get_field("price")?,
        category: schema.get_field("category")?,
        brand: schema.get_field("brand")?,
    })
}

impl Fields {
    pub fn of(schema: &Schema) -> Result<Fields> {
        Ok(Fields {
            id: schema.get_field("id").ok_or("the index has no id")?,
            body: schema.get_field("body").ok_or("the index has no body")?,
            columns: columns_of(schema),
        })
    }

    pub fn columns(&self) -> Result<&Columns> {
        Ok(self.columns.as_ref().ok_or("the index has no columns")?)
    }

    pub fn document(&self, json: &str) -> Result<Document> {
        let row: Row = serde_json::from_str(json)?;
        let mut document = Document::new();
        document.add_text(self.id, row.id);
        document.add_text(self.body, row.body);
        if let (Some(price), Some(category), Some(brand)) = (row.price, row.category, row.brand) {
            let columns = self.columns()?;
            document.add_i64(columns.price, price);
            document.add_text(columns.category, category);
            document.add_text(columns.brand, brand);
        }
        Ok(document)
    }
}
