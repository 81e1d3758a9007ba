import org.apache.lucene.document.LongPoint;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.IndexOrDocValuesQuery;
import org.apache.lucene.search.MatchAllDocsQuery;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.TermQuery;

/**
 * Builds a query from words and "phrases", each with an optional + or -. Lucene's own parser does
 * much more, and would charge for it on every query.
 */
final class Queries {
    private Queries() {}

    static Query build(Request request) {
        Query text = build(request.text());
        Query filter = filter(request);
        if (filter == null) {
            return text;
        }
        return new BooleanQuery.Builder().add(text, Occur.MUST).add(filter, Occur.FILTER).build();
    }

    private static Query filter(Request request) {
        if (!request.category().isEmpty()) {
            return new TermQuery(new Term(Row.CATEGORY, request.category()));
        }
        Request.Range prices = request.prices();
        if (prices == null) {
            return null;
        }
        return new IndexOrDocValuesQuery(
                LongPoint.newRangeQuery(Row.PRICE, prices.least(), prices.most()),
                NumericDocValuesField.newSlowRangeQuery(Row.PRICE, prices.least(), prices.most()));
    }

    private static Query build(String text) {
        if (text.isEmpty()) {
            return new MatchAllDocsQuery();
        }
        if (text.indexOf(' ') < 0 && occur(text.charAt(0)) == Occur.SHOULD) {
            return words(text);
        }
        var builder = new BooleanQuery.Builder();
        int at = 0;
        while (at < text.length()) {
            Occur occur = occur(text.charAt(at));
            int start = occur == Occur.SHOULD ? at : at + 1;
            int end = clauseEnd(text, start);
            builder.add(words(text.substring(start, end)), occur);
            at = end + 1;
        }
        return builder.build();
    }

    private static Occur occur(char sign) {
        return switch (sign) {
            case '+' -> Occur.MUST;
            case '-' -> Occur.MUST_NOT;
            default -> Occur.SHOULD;
        };
    }

    private static int clauseEnd(String text, int start) {
        if (text.charAt(start) == '"') {
            return text.indexOf('"', start + 1) + 1;
        }
        int space = text.indexOf(' ', start);
        return space < 0 ? text.length() : space;
    }

    private static Query words(String clause) {
        if (clause.charAt(0) == '"') {
            return new PhraseQuery(Row.BODY, clause.substring(1, clause.length() - 1).split(" "));
        }
        return new TermQuery(new Term(Row.BODY, clause));
    }
}
