import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.lucene.index.ConcurrentMergeScheduler;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.NoMergePolicy;
import org.apache.lucene.index.Term;
import org.apache.lucene.index.TieredMergePolicy;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.SearcherManager;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.IOUtils;

/** One open Lucene index, set up as the benchmark's corpus needs. */
final class Store {
    private static final int INDEXING_THREADS = 2;
    private static final int RAM_BUFFER_MB = 512;

    static {
        IndexSearcher.setDefaultQueryCache(null);
    }

    private final MMapDirectory directory;
    private final IndexWriter writer;
    private final SearcherManager searchers;
    private final Row upserted = new Row();
    private int threads = INDEXING_THREADS;

    Store(Path path) throws IOException {
        directory = new MMapDirectory(path);
        writer = new IndexWriter(directory, config());
        writer.commit();
        searchers = new SearcherManager(directory, null);
    }

    static IndexWriterConfig config() {
        var scheduler = new ConcurrentMergeScheduler();
        scheduler.disableAutoIOThrottle();
        var config = new IndexWriterConfig(new SplitAtSpaces());
        config.setRAMBufferSizeMB(RAM_BUFFER_MB);
        config.setUseCompoundFile(false);
        config.setMergePolicy(mergePolicy());
        config.setMergeScheduler(scheduler);
        // By default a commit waits for small merges, which durability does not need.
        config.setMaxFullFlushMergeWaitMillis(0);
        config.setCommitOnClose(false);
        return config;
    }

    static TieredMergePolicy mergePolicy() {
        var policy = new TieredMergePolicy();
        policy.setNoCFSRatio(0);
        return policy;
    }

    void close() throws IOException {
        IOUtils.close(searchers, writer, directory);
    }

    void useThreads(int count) {
        threads = count;
    }

    private void inEachThread(ExecutorService pool, Callable<Void> task) throws Exception {
        for (Future<Void> done : pool.invokeAll(Collections.nCopies(threads, task))) {
            done.get();
        }
    }

    void load(Path path) throws Exception {
        try (BufferedReader lines = Files.newBufferedReader(path);
                ExecutorService pool = Executors.newFixedThreadPool(threads)) {
            inEachThread(pool, () -> addLines(lines));
        }
        writer.commit();
    }

    private Void addLines(BufferedReader lines) throws IOException {
        var row = new Row();
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            writer.addDocument(row.fill(line));
        }
        // Left to the commit, the threads' buffers would be written out one after the other.
        writer.flushNextBuffer();
        return null;
    }

    void upsert(String json) throws IOException {
        var fields = upserted.fill(json);
        writer.updateDocument(upserted.key(), fields);
        writer.commit();
    }

    void replace(Path path, int rowsACommit) throws Exception {
        try (BufferedReader lines = Files.newBufferedReader(path);
                ExecutorService pool = Executors.newFixedThreadPool(threads)) {
            while (true) {
                List<String> batch = nextLines(lines, rowsACommit);
                if (batch.isEmpty()) {
                    return;
                }
                var next = new AtomicInteger();
                inEachThread(pool, () -> updateLines(batch, next));
                writer.commit();
            }
        }
    }

    private static List<String> nextLines(BufferedReader lines, int most) throws IOException {
        var batch = new ArrayList<String>(most);
        for (String line; batch.size() < most && (line = lines.readLine()) != null; ) {
            batch.add(line);
        }
        return batch;
    }

    private Void updateLines(List<String> batch, AtomicInteger next) throws IOException {
        var row = new Row();
        for (int at = next.getAndIncrement(); at < batch.size(); at = next.getAndIncrement()) {
            var fields = row.fill(batch.get(at));
            writer.updateDocument(row.key(), fields);
        }
        writer.flushNextBuffer();
        return null;
    }

    /** A merge is durable only with the commit that follows it. */
    void settle() throws IOException {
        ((ConcurrentMergeScheduler) writer.getConfig().getMergeScheduler()).sync();
        writer.commit();
    }

    /** Merging stays off afterwards, so that the dead rows stay until they are asked to go. */
    void delete(Path path) throws IOException {
        writer.getConfig().setMergePolicy(NoMergePolicy.INSTANCE);
        for (String key : Files.readAllLines(path)) {
            writer.deleteDocuments(new Term(Row.ID, key));
        }
        writer.commit();
    }

    void merge() throws IOException {
        writer.getConfig().setMergePolicy(mergePolicy());
        writer.forceMerge(1);
        writer.commit();
    }

    void compact() throws IOException {
        writer.getConfig().setMergePolicy(mergePolicy());
        writer.forceMergeDeletes();
        writer.commit();
    }

    void refresh() throws IOException {
        searchers.maybeRefreshBlocking();
    }

    /** Live rows, dead rows and segments. */
    List<Integer> shape() throws IOException {
        refresh();
        IndexSearcher searcher = searchers.acquire();
        try {
            IndexReader reader = searcher.getIndexReader();
            return List.of(reader.numDocs(), reader.numDeletedDocs(), reader.leaves().size());
        } finally {
            searchers.release(searcher);
        }
    }

    Found search(Request request) throws IOException {
        IndexSearcher searcher = searchers.acquire();
        try {
            return Searches.answer(searcher, request);
        } finally {
            searchers.release(searcher);
        }
    }

    String spellAnswer(Request request) throws IOException {
        IndexSearcher searcher = searchers.acquire();
        try {
            return Searches.answer(searcher, request).spell(searcher.storedFields());
        } finally {
            searchers.release(searcher);
        }
    }
}
