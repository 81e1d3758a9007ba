import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.util.List;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.Term;

/** A document that one thread refills from each line of JSON, as Lucene advises for speed. */
final class Row {
    static final String ID = "id";
    static final String BODY = "body";

    private static final JsonFactory JSON = new JsonFactory();

    private final Field id = new StringField(ID, "", Field.Store.YES);
    private final Field body = new TextField(BODY, "", Field.Store.YES);
    private final List<Field> fields = List.of(id, body);

    List<Field> fill(String json) throws IOException {
        try (JsonParser parser = JSON.createParser(json)) {
            parser.nextToken();
            while (parser.nextFieldName() != null) {
                Field field = parser.currentName().equals(ID) ? id : body;
                field.setStringValue(parser.nextTextValue());
            }
        }
        return fields;
    }

    Term key() {
        return new Term(ID, id.stringValue());
    }
}
