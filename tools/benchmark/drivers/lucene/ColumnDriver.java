import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.lucene.store.MMapDirectory;
import org.apache.lucene.util.IOUtils;

/** Lucene's driver for columns: answers the commands that harness/columns/driver.py describes. */
public final class ColumnDriver {
    private final List<ColumnRow> prepared = new ArrayList<>();
    private MMapDirectory directory;
    private ColumnWriter writer;
    private ColumnView view;
    private ColumnReaders readers;

    public static void main(String[] arguments) {
        Commands.serve(new ColumnDriver()::answer);
    }

    private List<?> answer(String command, List<String> arguments) throws Exception {
        return switch (command) {
            case "change" -> List.of(change(arguments.get(0), numberAt(arguments, 1)));
            case "overlays" -> List.of(view.overlays(arguments.get(0)));
            case "stats" -> stats(arguments.get(0), arguments.size() > 1 ? arguments.get(1) : null);
            case "get" -> get(arguments);
            case "stop-readers" -> readers.stop();
            default -> {
                obey(command, arguments);
                yield List.of();
            }
        };
    }

    /** The commands whose reply is empty. */
    private void obey(String command, List<String> arguments) throws Exception {
        switch (command) {
            case "open" -> open(Path.of(arguments.get(0)), numberAt(arguments, 1));
            case "close" -> IOUtils.close(view, writer, directory);
            case "load" -> writer.load(Path.of(arguments.get(0)));
            case "prepare" -> prepare(
                    Path.of(arguments.get(0)), numberAt(arguments, 1), numberAt(arguments, 2));
            case "settle" -> writer.settle();
            case "refresh" -> view.refresh();
            case "start-readers" -> readers = new ColumnReaders(
                    directory, numberAt(arguments, 0), arguments.get(1), arguments.get(2));
            default -> throw new IllegalArgumentException("unknown command " + command);
        }
    }

    private static int numberAt(List<String> arguments, int at) {
        return Integer.parseInt(arguments.get(at));
    }

    private void open(Path path, int maxOverlays) throws IOException {
        directory = new MMapDirectory(path);
        writer = new ColumnWriter(directory, maxOverlays);
        view = new ColumnView(directory);
    }

    private void prepare(Path path, int first, int count) throws IOException {
        prepared.clear();
        try (Stream<String> lines = Files.lines(path)) {
            for (String line : lines.skip(first).limit(count).toList()) {
                prepared.add(ColumnRow.parse(line));
            }
        }
        // Or the collector would move the prepared rows while the clock runs.
        System.gc();
    }

    private long change(String operation, int rowsACommit) throws Exception {
        long took = Commands.timed(() -> writer.change(operation, prepared, rowsACommit));
        view.refresh();
        return took;
    }

    private List<?> stats(String column, String word) throws IOException {
        long start = System.nanoTime();
        ColumnStats stats = view.stats(column, word);
        var reply = new ArrayList<Object>(List.of(System.nanoTime() - start, stats.count));
        reply.addAll(stats.figures());
        return reply;
    }

    private List<String> get(List<String> keys) throws IOException {
        var rows = new ArrayList<String>();
        for (String key : keys) {
            rows.add(view.get(key));
        }
        return rows;
    }
}
