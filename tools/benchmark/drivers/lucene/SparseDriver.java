import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.lucene.document.FeatureField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.LogByteSizeMergePolicy;
import org.apache.lucene.search.BooleanClause;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.TopScoreDocCollectorManager;
import org.apache.lucene.store.MMapDirectory;

/** Lucene's driver for sparse vectors: answers the commands of harness/sparse/lucene.py. */
public final class SparseDriver {
    private static final String FIELD = "terms";
    private static final int TOP_HITS = 10;
    private static final JsonFactory JSON = new JsonFactory();

    private record Feature(String name, float weight) {}

    private IndexSearcher searcher;

    public static void main(String[] arguments) {
        Commands.serve(new SparseDriver()::answer);
    }

    private List<?> answer(String command, List<String> arguments) throws Exception {
        return switch (command) {
            case "version" -> List.of(Driver.version());
            case "build" -> build(Path.of(arguments.get(0)), Path.of(arguments.get(1)));
            case "read" -> read(Path.of(arguments.get(0)));
            case "search" -> search(arguments);
            default -> throw new IllegalArgumentException("unknown command " + command);
        };
    }

    /** The members whose values are numbers, at any depth: a document's key is a string. */
    private static List<Feature> featuresOf(String json) throws IOException {
        var features = new ArrayList<Feature>();
        try (JsonParser parser = JSON.createParser(json)) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                if (token.isNumeric()) {
                    features.add(new Feature(parser.currentName(), parser.getFloatValue()));
                }
            }
        }
        return features;
    }

    /** One thread, and merges of neighbours only, so that a document's number is its row. */
    private List<?> build(Path index, Path documents) throws IOException {
        var policy = new LogByteSizeMergePolicy();
        policy.setNoCFSRatio(0);
        try (var directory = new MMapDirectory(index);
                var writer = new IndexWriter(directory, Store.config().setMergePolicy(policy));
                BufferedReader lines = Files.newBufferedReader(documents)) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                writer.addDocument(
                        featuresOf(line).stream()
                                .map(each -> new FeatureField(FIELD, each.name(), each.weight()))
                                .toList());
            }
            writer.forceMerge(1);
            writer.commit();
        }
        return List.of();
    }

    private List<Integer> read(Path index) throws IOException {
        var reader = DirectoryReader.open(new MMapDirectory(index));
        searcher = new IndexSearcher(reader);
        searcher.setQueryCache(null);
        return List.of(reader.numDocs(), reader.leaves().size());
    }

    private ScoreDoc[] top(List<Feature> features) throws IOException {
        var query = new BooleanQuery.Builder();
        for (Feature each : features) {
            query.add(
                    FeatureField.newLinearQuery(FIELD, each.name(), each.weight()),
                    BooleanClause.Occur.SHOULD);
        }
        // The default would count a thousand hits before it began to prune.
        var collectors = new TopScoreDocCollectorManager(TOP_HITS, TOP_HITS);
        return searcher.search(query.build(), collectors).scoreDocs;
    }

    private List<String> search(List<String> vectors) throws IOException {
        var reply = new ArrayList<String>();
        for (String vector : vectors) {
            List<Feature> query = featuresOf(vector);
            long start = System.nanoTime();
            ScoreDoc[] hits = top(query);
            long took = System.nanoTime() - start;
            String page =
                    Arrays.stream(hits)
                            .map(hit -> hit.doc + ":" + hit.score)
                            .collect(Collectors.joining(" "));
            reply.add(took + " 0 0 " + page);
        }
        return reply;
    }
}
