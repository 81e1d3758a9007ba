import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.SortedDocValues;
import org.apache.lucene.index.TermsEnum;
import org.apache.lucene.search.DocIdStream;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.SimpleCollector;

/** Counts the categories of the matches by their ordinals, in an index of one clean segment. */
final class CategoryCounts extends SimpleCollector {
    private final LeafReader leaf;
    private final SortedDocValues categories;
    private final int[] counts;

    CategoryCounts(IndexReader reader) throws IOException {
        if (reader.leaves().size() != 1 || reader.hasDeletions()) {
            throw new IllegalStateException("facets need one segment with no dead rows");
        }
        leaf = reader.leaves().get(0).reader();
        categories = leaf.getSortedDocValues(Row.CATEGORY);
        counts = new int[categories.getValueCount()];
    }

    @Override
    public ScoreMode scoreMode() {
        return ScoreMode.COMPLETE_NO_SCORES;
    }

    @Override
    public void collect(int doc) throws IOException {
        if (categories.advanceExact(doc)) {
            counts[categories.ordValue()]++;
        }
    }

    @Override
    public void collect(DocIdStream docs) throws IOException {
        docs.forEach(this::collect);
    }

    /** The term dictionary has these counts, in the same order. */
    void countAll() throws IOException {
        TermsEnum terms = leaf.terms(Row.CATEGORY).iterator();
        for (int ordinal = 0; terms.next() != null; ordinal++) {
            counts[ordinal] = terms.docFreq();
        }
    }

    List<Found.Facet> commonest(int limit) throws IOException {
        var ranked = new long[counts.length];
        int found = 0;
        for (int ordinal = 0; ordinal < counts.length; ordinal++) {
            if (counts[ordinal] > 0) {
                ranked[found++] = (long) counts[ordinal] << Integer.SIZE | ordinal;
            }
        }
        Arrays.sort(ranked, 0, found);
        var facets = new ArrayList<Found.Facet>(limit);
        for (int at = found - 1; at >= 0 && facets.size() < limit; at--) {
            int ordinal = (int) ranked[at];
            String name = categories.lookupOrd(ordinal).utf8ToString();
            facets.add(new Found.Facet(name, counts[ordinal]));
        }
        return facets;
    }
}
