import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.util.VectorUtil;
import org.apache.lucene.util.Version;

/** Lucene's driver: answers the commands that harness/driver.py describes. */
public final class Driver {
    private Store store;

    public static void main(String[] arguments) {
        Commands.serve(new Driver()::answer);
    }

    private List<?> answer(String command, List<String> arguments) throws Exception {
        return switch (command) {
            case "version" -> List.of(version());
            case "create", "open" -> open(Path.of(arguments.get(0)));
            case "compiling" -> List.of(
                    ManagementFactory.getCompilationMXBean().getTotalCompilationTime());
            case "close" -> close();
            case "load" -> List.of(Commands.timed(() -> store.load(Path.of(arguments.get(0)))));
            case "delete" -> List.of(Commands.timed(() -> store.delete(Path.of(arguments.get(0)))));
            case "threads" -> useThreads(Integer.parseInt(arguments.get(0)));
            case "replace" -> replace(
                    Path.of(arguments.get(0)), Integer.parseInt(arguments.get(1)));
            case "settle" -> List.of(Commands.timed(store::settle));
            case "merge" -> List.of(Commands.timed(store::merge));
            case "compact" -> List.of(Commands.timed(store::compact));
            case "upsert" -> upsert(arguments);
            case "shape" -> store.shape();
            case "answer" -> spellAnswers(arguments);
            case "search" -> search(
                    Integer.parseInt(arguments.get(0)), arguments.subList(1, arguments.size()));
            default -> throw new IllegalArgumentException("unknown command " + command);
        };
    }

    static String version() {
        // Makes Lucene choose its vector code, and log the choice for the harness to read.
        VectorUtil.dotProduct(new float[1], new float[1]);
        return Version.LATEST + " on Java " + Runtime.version();
    }

    private List<?> open(Path path) throws Exception {
        store = new Store(path);
        return List.of();
    }

    private List<?> close() throws Exception {
        store.close();
        store = null;
        return List.of();
    }

    private List<?> useThreads(int count) {
        store.useThreads(count);
        return List.of();
    }

    private List<Long> replace(Path path, int rowsACommit) throws Exception {
        return List.of(Commands.timed(() -> store.replace(path, rowsACommit)));
    }

    private List<Long> upsert(List<String> documents) throws Exception {
        var times = new ArrayList<Long>();
        for (String json : documents) {
            times.add(Commands.timed(() -> store.upsert(json)));
        }
        return times;
    }

    private List<String> spellAnswers(List<String> spellings) throws Exception {
        store.refresh();
        var answers = new ArrayList<String>();
        for (String spelling : spellings) {
            answers.add(store.spellAnswer(Request.parse(spelling)));
        }
        return answers;
    }

    private List<Long> search(int passes, List<String> spellings) throws Exception {
        store.refresh();
        List<Request> requests = spellings.stream().map(Request::parse).toList();
        var reply = new ArrayList<Long>();
        long tally = 0;
        for (int pass = 0; pass < passes; pass++) {
            for (Request request : requests) {
                long start = System.nanoTime();
                tally += store.search(request).tally();
                reply.add(System.nanoTime() - start);
            }
        }
        reply.add(tally);
        return reply;
    }
}
