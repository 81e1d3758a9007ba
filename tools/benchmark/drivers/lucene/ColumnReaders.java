import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.lucene.store.Directory;

/** Threads that sum up a column of the newest commit, again and again, while it changes. */
final class ColumnReaders {
    private final ExecutorService pool = Executors.newCachedThreadPool();
    private final List<Future<List<String>>> answers = new ArrayList<>();
    private final AtomicLong queries = new AtomicLong();
    private volatile boolean mustStop;

    ColumnReaders(Directory directory, int count, String column, String word) {
        for (int at = 0; at < count; at++) {
            answers.add(pool.submit(() -> keepReading(directory, column, word)));
        }
    }

    private List<String> keepReading(Directory directory, String column, String word)
            throws IOException {
        var seen = new ArrayList<String>();
        try (var view = new ColumnView(directory)) {
            do {
                boolean isNew = view.refresh() || seen.isEmpty();
                ColumnStats stats = view.stats(column, word);
                if (isNew) {
                    seen.add(stats.count + " " + stats.figures().getLast());
                }
                queries.incrementAndGet();
            } while (!mustStop);
        }
        return seen;
    }

    /** The number of queries, then the count and sum that each commit gave. */
    List<Object> stop() throws Exception {
        mustStop = true;
        pool.close();
        var reply = new ArrayList<Object>(List.of(queries.get()));
        for (Future<List<String>> each : answers) {
            reply.addAll(each.get());
        }
        return reply;
    }
}
