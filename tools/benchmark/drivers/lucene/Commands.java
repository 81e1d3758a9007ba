import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Collectors;

/** A Java driver's side of the exchange that harness/process.py describes. */
final class Commands {
    interface Answerer {
        List<?> answer(String command, List<String> arguments) throws Exception;
    }

    interface Work {
        void run() throws Exception;
    }

    static void serve(Answerer answerer) {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        try {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                List<String> words = List.of(line.split("\t"));
                List<?> reply = answerer.answer(words.get(0), words.subList(1, words.size()));
                System.out.println(
                        reply.stream().map(Object::toString).collect(Collectors.joining("\t")));
            }
        } catch (Throwable failure) {
            // Other threads would otherwise keep the process alive, and the harness waiting.
            failure.printStackTrace();
            System.exit(1);
        }
    }

    static long timed(Work work) throws Exception {
        long start = System.nanoTime();
        work.run();
        return System.nanoTime() - start;
    }
}
