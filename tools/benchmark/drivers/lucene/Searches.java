import java.io.IOException;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.MultiCollector;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.Sort;
import org.apache.lucene.search.SortField;
import org.apache.lucene.search.TopFieldCollectorManager;
import org.apache.lucene.search.TopScoreDocCollector;
import org.apache.lucene.search.TopScoreDocCollectorManager;

/**
 * Answers requests. Each collector's threshold is its limit, since by default it would count a
 * thousand hits before it began to prune.
 */
final class Searches {
    private static final Sort BY_PRICE = new Sort(new SortField(Row.PRICE, SortField.Type.LONG));

    private Searches() {}

    static Found answer(IndexSearcher searcher, Request request) throws IOException {
        Query query = Queries.build(request);
        return switch (request.action()) {
            case COUNT -> Found.total(searcher.count(query));
            case RANK -> Found.hits(best(searcher, query, request.limit()));
            case SORT -> Found.hits(cheapest(searcher, query, request.limit()));
            case FACET -> facet(searcher, query, request);
        };
    }

    private static ScoreDoc[] best(IndexSearcher searcher, Query query, int limit)
            throws IOException {
        return searcher.search(query, new TopScoreDocCollectorManager(limit, limit)).scoreDocs;
    }

    private static ScoreDoc[] cheapest(IndexSearcher searcher, Query query, int limit)
            throws IOException {
        var collectors = new TopFieldCollectorManager(BY_PRICE, limit, null, limit);
        return searcher.search(query, collectors).scoreDocs;
    }

    /** One pass that scores every match, or one that prunes and one that does not score. */
    @SuppressWarnings("deprecation")
    private static Found facet(IndexSearcher searcher, Query query, Request request)
            throws IOException {
        int limit = request.limit();
        var counts = new CategoryCounts(searcher.getIndexReader());
        ScoreDoc[] hits;
        if (request.text().isEmpty()) {
            counts.countAll();
            hits = best(searcher, query, limit);
        } else if (request.usesOtherPlan()) {
            searcher.search(query, counts);
            hits = best(searcher, query, limit);
        } else {
            TopScoreDocCollector top = new TopScoreDocCollectorManager(limit, limit).newCollector();
            searcher.search(query, MultiCollector.wrap(top, counts));
            hits = top.topDocs().scoreDocs;
        }
        return new Found(0, hits, counts.commonest(limit));
    }
}
