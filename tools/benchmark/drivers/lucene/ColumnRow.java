import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.util.List;
import org.apache.lucene.document.BinaryDocValuesField;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.Term;
import org.apache.lucene.util.BytesRef;

/** One line of a file of changes: a key, and those of a row's members that the line gives. */
record ColumnRow(Term key, String body, Long number, BytesRef digest) {
    static final String NUMBER = "number";
    static final String DIGEST = "digest";

    private static final JsonFactory JSON = new JsonFactory();

    /** The line is a JSON object, or a bare key. */
    static ColumnRow parse(String line) throws IOException {
        if (!line.startsWith("{")) {
            return new ColumnRow(new Term(Row.ID, line), null, null, null);
        }
        Term key = null;
        String body = null;
        Long number = null;
        BytesRef digest = null;
        try (JsonParser parser = JSON.createParser(line)) {
            parser.nextToken();
            while (parser.nextFieldName() != null) {
                parser.nextToken();
                switch (parser.currentName()) {
                    case Row.ID -> key = new Term(Row.ID, parser.getText());
                    case Row.BODY -> body = parser.getText();
                    case NUMBER -> number = parser.getLongValue();
                    case DIGEST -> digest = new BytesRef(parser.getBinaryValue());
                    default -> throw new IOException("unknown member in " + line);
                }
            }
        }
        return new ColumnRow(key, body, number, digest);
    }

    List<Field> document() {
        return List.of(
                new StringField(Row.ID, key.bytes(), Field.Store.YES),
                new TextField(Row.BODY, body, Field.Store.YES),
                new NumericDocValuesField(NUMBER, number),
                new BinaryDocValuesField(DIGEST, digest));
    }

    /** The one column that an update gives. */
    Field column() {
        return number != null
                ? new NumericDocValuesField(NUMBER, number)
                : new BinaryDocValuesField(DIGEST, digest);
    }
}
