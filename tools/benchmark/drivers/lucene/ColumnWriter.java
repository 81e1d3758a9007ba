import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.index.ConcurrentMergeScheduler;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.store.Directory;

/** Changes the rows of an index with columns, from two threads. */
final class ColumnWriter implements Closeable {
    static final String SOFT_DELETED = "soft_deleted";

    private static final int THREADS = 2;
    private static final int MOST_DELETED_PERCENT = 50;

    private interface Share {
        void run(int thread) throws IOException;
    }

    private final IndexWriter writer;
    private final ExecutorService pool = Executors.newFixedThreadPool(THREADS);

    ColumnWriter(Directory directory, int maxOverlays) throws IOException {
        IndexWriterConfig config = Store.config();
        // Dead rows stay, as they do in Varve.
        config.setMergePolicy(Store.mergePolicy().setDeletesPctAllowed(MOST_DELETED_PERCENT));
        config.setSoftDeletesField(SOFT_DELETED);
        config.setMaxDocValuesOverlays(maxOverlays);
        writer = new IndexWriter(directory, config);
        writer.commit();
    }

    @Override
    public void close() throws IOException {
        pool.close();
        writer.close();
    }

    void load(Path path) throws Exception {
        try (BufferedReader lines = Files.newBufferedReader(path)) {
            inEachThread(thread -> addLines(lines));
        }
        writer.forceMerge(1);
        writer.commit();
    }

    private void addLines(BufferedReader lines) throws IOException {
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            writer.addDocument(ColumnRow.parse(line).document());
        }
        writer.flushNextBuffer();
    }

    void change(String operation, List<ColumnRow> rows, int rowsACommit) throws Exception {
        for (int first = 0; first < rows.size(); first += rowsACommit) {
            List<ColumnRow> batch = rows.subList(first, Math.min(first + rowsACommit, rows.size()));
            inEachThread(thread -> apply(operation, shareOf(batch, thread)));
            writer.commit();
        }
    }

    private static List<ColumnRow> shareOf(List<ColumnRow> rows, int thread) {
        return rows.subList(rows.size() * thread / THREADS, rows.size() * (thread + 1) / THREADS);
    }

    private void apply(String operation, List<ColumnRow> rows) throws IOException {
        for (ColumnRow row : rows) {
            switch (operation) {
                case "upsert" -> writer.updateDocument(row.key(), row.document());
                case "update" -> writer.updateDocValues(row.key(), row.column());
                case "delete" -> writer.deleteDocuments(row.key());
                case "soft-delete" -> writer.updateDocValues(row.key(), softDeletion());
                default -> throw new IllegalArgumentException("unknown operation " + operation);
            }
        }
        // Left to the commit, the threads' buffers would be written out one after the other.
        writer.flushNextBuffer();
    }

    private static Field softDeletion() {
        return new NumericDocValuesField(SOFT_DELETED, 1);
    }

    /** Waits for merges, and commits them. */
    void settle() throws IOException {
        var scheduler = (ConcurrentMergeScheduler) writer.getConfig().getMergeScheduler();
        do {
            writer.commit();
            scheduler.sync();
        } while (writer.hasUncommittedChanges());
    }

    private void inEachThread(Share share) throws Exception {
        var tasks = new ArrayList<Callable<Void>>();
        for (int at = 0; at < THREADS; at++) {
            int thread = at;
            tasks.add(
                    () -> {
                        share.run(thread);
                        return null;
                    });
        }
        for (Future<Void> done : pool.invokeAll(tasks)) {
            done.get();
        }
    }
}
