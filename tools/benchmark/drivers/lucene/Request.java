import java.util.Locale;

/** A search request, as harness/request.py spells it. `prices` is null for any. */
record Request(
        Action action,
        int limit,
        boolean usesOtherPlan,
        String category,
        Range prices,
        String text) {
    enum Action {
        COUNT,
        RANK,
        SORT,
        FACET
    }

    record Range(long least, long most) {}

    static Request parse(String spelling) {
        String[] parts = spelling.split(";", -1);
        var action = Action.valueOf(parts[0].toUpperCase(Locale.ROOT));
        int limit = Integer.parseInt(parts[1]);
        Range prices = range(parts[4], parts[5]);
        return new Request(action, limit, parts[2].equals("1"), parts[3], prices, parts[6]);
    }

    private static Range range(String least, String most) {
        return least.isEmpty() ? null : new Range(Long.parseLong(least), Long.parseLong(most));
    }
}
