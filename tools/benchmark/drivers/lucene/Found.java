import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import org.apache.lucene.index.StoredFields;
import org.apache.lucene.search.ScoreDoc;

/** The answer to a request. `total` is the number of matches, if it was to count them. */
record Found(int total, ScoreDoc[] hits, List<Facet> facets) {
    record Facet(String value, int count) {}

    static Found total(int total) {
        return new Found(total, new ScoreDoc[0], List.of());
    }

    static Found hits(ScoreDoc[] hits) {
        return new Found(0, hits, List.of());
    }

    int tally() {
        return total + hits.length + facets.size();
    }

    String spell(StoredFields documents) throws IOException {
        var keys = new StringJoiner(" ");
        for (ScoreDoc hit : hits) {
            keys.add(documents.document(hit.doc, Set.of(Row.ID)).get(Row.ID));
        }
        var counts = new StringJoiner(" ");
        for (Facet facet : facets) {
            counts.add(facet.value() + ":" + facet.count());
        }
        return total + ";" + keys + ";" + counts;
    }
}
