import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.LongPoint;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.document.SortedDocValuesField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.Term;
import org.apache.lucene.util.BytesRef;

/** A document that one thread refills from each line of JSON, as Lucene advises for speed. */
final class Row {
    static final String ID = "id";
    static final String BODY = "body";
    static final String PRICE = "price";
    static final String CATEGORY = "category";
    static final String BRAND = "brand";

    private static final JsonFactory JSON = new JsonFactory();

    private final Field id = new StringField(ID, "", Field.Store.YES);
    private final Field body = new TextField(BODY, "", Field.Store.YES);
    private final List<Field> fields = new ArrayList<>();

    List<Field> fill(String json) throws IOException {
        fields.clear();
        try (JsonParser parser = JSON.createParser(json)) {
            parser.nextToken();
            for (String name; (name = parser.nextFieldName()) != null; ) {
                switch (name) {
                    case ID -> addText(id, parser.nextTextValue());
                    case BODY -> addText(body, parser.nextTextValue());
                    case PRICE -> addNumber(name, parser.nextLongValue(0));
                    case CATEGORY, BRAND -> addKeyword(name, parser.nextTextValue());
                    default -> throw new IOException("unknown member " + name);
                }
            }
        }
        return fields;
    }

    private void addText(Field field, String text) {
        field.setStringValue(text);
        fields.add(field);
    }

    /** Points let sorts and ranges skip. A skip index would not: the values are in no order. */
    private void addNumber(String name, long number) {
        fields.add(new LongPoint(name, number));
        fields.add(new NumericDocValuesField(name, number));
    }

    private void addKeyword(String name, String keyword) {
        var bytes = new BytesRef(keyword);
        fields.add(new StringField(name, bytes, Field.Store.NO));
        fields.add(new SortedDocValuesField(name, bytes));
    }

    Term key() {
        return new Term(ID, id.stringValue());
    }
}
