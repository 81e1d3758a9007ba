import java.io.Closeable;
import java.io.IOException;
import org.apache.lucene.index.BinaryDocValues;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.FilterLeafReader;
import org.apache.lucene.index.LeafReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.NumericDocValues;
import org.apache.lucene.index.PostingsEnum;
import org.apache.lucene.index.SegmentReader;
import org.apache.lucene.index.SoftDeletesDirectoryReaderWrapper;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.store.Directory;

/** One thread's view of a commit. Unlike a reader from the writer, it forces no flush. */
final class ColumnView implements Closeable {
    private DirectoryReader reader;

    ColumnView(Directory directory) throws IOException {
        DirectoryReader whole = DirectoryReader.open(directory);
        reader = new SoftDeletesDirectoryReaderWrapper(whole, ColumnWriter.SOFT_DELETED);
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }

    /** Whether there was a newer commit. */
    boolean refresh() throws IOException {
        DirectoryReader newer = DirectoryReader.openIfChanged(reader);
        if (newer != null) {
            reader.close();
            reader = newer;
        }
        return newer != null;
    }

    ColumnStats stats(String column, String word) throws IOException {
        return ColumnStats.of(reader, column, word);
    }

    /** In the first segment. */
    int overlays(String column) {
        var leaf = (SegmentReader) FilterLeafReader.unwrap(reader.leaves().get(0).reader());
        int field = leaf.getFieldInfos().fieldInfo(column).number;
        long[] generations = leaf.getSegmentInfo().getDocValuesOverlays().get(field);
        // One of the generations is that of the column beneath.
        return generations == null ? 0 : generations.length - 1;
    }

    /** The row's columns as JSON; null if it is not live. */
    String get(String key) throws IOException {
        for (LeafReaderContext context : reader.leaves()) {
            LeafReader leaf = context.reader();
            PostingsEnum docs = leaf.postings(new Term(Row.ID, key), PostingsEnum.NONE);
            while (docs != null && docs.nextDoc() != DocIdSetIterator.NO_MORE_DOCS) {
                if (leaf.getLiveDocs() == null || leaf.getLiveDocs().get(docs.docID())) {
                    return columnsOf(leaf, docs.docID());
                }
            }
        }
        return "null";
    }

    private static String columnsOf(LeafReader leaf, int doc) throws IOException {
        NumericDocValues numbers = leaf.getNumericDocValues(ColumnRow.NUMBER);
        BinaryDocValues digests = leaf.getBinaryDocValues(ColumnRow.DIGEST);
        if (!numbers.advanceExact(doc) || !digests.advanceExact(doc)) {
            throw new IOException("document " + doc + " has lost a value");
        }
        String digest = ColumnStats.toJson(digests.binaryValue());
        return "{\"number\":" + numbers.longValue() + ",\"digest\":" + digest + "}";
    }
}
