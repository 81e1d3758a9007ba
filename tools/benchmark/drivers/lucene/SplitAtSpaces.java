import java.io.IOException;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.Tokenizer;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.util.ArrayUtil;

/** The corpus is lower-case words between single spaces, so splitting is all there is to do. */
final class SplitAtSpaces extends Analyzer {
    @Override
    protected TokenStreamComponents createComponents(String field) {
        return new TokenStreamComponents(new Words());
    }

    private static final class Words extends Tokenizer {
        private final CharTermAttribute term = addAttribute(CharTermAttribute.class);
        private char[] text = new char[0];
        private int length;
        private int at;

        @Override
        public void reset() throws IOException {
            super.reset();
            length = 0;
            at = 0;
            int read = 0;
            while (read >= 0) {
                length += read;
                text = ArrayUtil.grow(text, length + 1);
                read = input.read(text, length, text.length - length);
            }
        }

        @Override
        public boolean incrementToken() {
            if (at >= length) {
                return false;
            }
            int end = at;
            while (end < length && text[end] != ' ') {
                end++;
            }
            clearAttributes();
            term.copyBuffer(text, at, end - at);
            at = end + 1;
            return true;
        }
    }
}
