import java.io.IOException;
import java.math.BigInteger;
import java.util.Base64;
import java.util.List;
import org.apache.lucene.index.BinaryDocValues;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.NumericDocValues;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.BytesRef;

/**
 * The count, least, greatest and exact sum of a column. It reads postings and values directly,
 * which spares Lucene the cost of a searcher and a collector.
 */
abstract class ColumnStats {
    private static final int BATCH_ROWS = 1024;

    long count;

    /** Over the live rows that hold the word, or over all if it is null. */
    static ColumnStats of(DirectoryReader reader, String column, String word) throws IOException {
        ColumnStats stats = column.equals(ColumnRow.NUMBER) ? new Numbers() : new Digests();
        for (LeafReaderContext context : reader.leaves()) {
            LeafReader leaf = context.reader();
            stats.enter(leaf);
            if (word == null) {
                stats.addAll(leaf);
            } else {
                stats.addMatches(leaf, word);
            }
        }
        return stats;
    }

    static String toJson(BytesRef value) {
        return '"' + Base64.getEncoder().encodeToString(BytesRef.deepCopyOf(value).bytes) + '"';
    }

    private void addAll(LeafReader leaf) throws IOException {
        int[] docs = new int[BATCH_ROWS];
        for (int first = 0; first < leaf.maxDoc(); first += BATCH_ROWS) {
            int size = Math.min(BATCH_ROWS, leaf.maxDoc() - first);
            for (int at = 0; at < size; at++) {
                docs[at] = first + at;
            }
            addLive(docs, size, leaf.getLiveDocs());
        }
    }

    private void addMatches(LeafReader leaf, String word) throws IOException {
        PostingsEnum matches = leaf.postings(new Term(Row.BODY, word), PostingsEnum.NONE);
        if (matches == null) {
            return;
        }
        int[] docs = new int[BATCH_ROWS];
        int size = 0;
        while (matches.nextDoc() != DocIdSetIterator.NO_MORE_DOCS) {
            docs[size++] = matches.docID();
            if (size == BATCH_ROWS) {
                addLive(docs, size, leaf.getLiveDocs());
                size = 0;
            }
        }
        addLive(docs, size, leaf.getLiveDocs());
    }

    private void addLive(int[] docs, int size, Bits live) throws IOException {
        int kept = live == null ? size : 0;
        for (int at = 0; live != null && at < size; at++) {
            if (live.get(docs[at])) {
                docs[kept++] = docs[at];
            }
        }
        if (kept > 0) {
            add(docs, kept);
        }
        count += kept;
    }

    abstract void enter(LeafReader leaf) throws IOException;

    /** Every row has a value. */
    abstract void add(int[] docs, int size) throws IOException;

    /** The least, the greatest and the sum, as JSON. */
    abstract List<String> figures();

    private static final class Numbers extends ColumnStats {
        private final long[] batch = new long[BATCH_ROWS];
        private NumericDocValues values;
        private long least = Long.MAX_VALUE;
        private long greatest = Long.MIN_VALUE;
        // The halves of the values are summed apart, so that neither sum overflows.
        private long highSum;
        private long lowSum;

        @Override
        void enter(LeafReader leaf) throws IOException {
            values = leaf.getNumericDocValues(ColumnRow.NUMBER);
        }

        @Override
        void add(int[] docs, int size) throws IOException {
            values.longValues(size, docs, batch, 0);
            for (int at = 0; at < size; at++) {
                least = Math.min(least, batch[at]);
                greatest = Math.max(greatest, batch[at]);
                highSum += batch[at] >> Integer.SIZE;
                lowSum += batch[at] & 0xffffffffL;
            }
        }

        @Override
        List<String> figures() {
            BigInteger high = BigInteger.valueOf(highSum).shiftLeft(Integer.SIZE);
            BigInteger sum = high.add(BigInteger.valueOf(lowSum));
            return List.of(Long.toString(least), Long.toString(greatest), sum.toString());
        }
    }

    private static final class Digests extends ColumnStats {
        private BinaryDocValues values;
        private BytesRef least;
        private BytesRef greatest;

        @Override
        void enter(LeafReader leaf) throws IOException {
            values = leaf.getBinaryDocValues(ColumnRow.DIGEST);
        }

        @Override
        void add(int[] docs, int size) throws IOException {
            // Lucene's bulk call for bytes is no faster.
            for (int at = 0; at < size; at++) {
                values.advanceExact(docs[at]);
                BytesRef value = values.binaryValue();
                if (least == null || value.compareTo(least) < 0) {
                    least = BytesRef.deepCopyOf(value);
                }
                if (greatest == null || value.compareTo(greatest) > 0) {
                    greatest = BytesRef.deepCopyOf(value);
                }
            }
        }

        @Override
        List<String> figures() {
            return List.of(toJson(least), toJson(greatest), "null");
        }
    }
}
