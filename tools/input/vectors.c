#include "tools/input/vectors.h"

#include "io/json/write.h"
#include "tools/input/text.h"

/* A list of vectors. */
#define DEEPEST_LIST 2
#define MINUS_SIGN "\xE2\x88\x92"
#define ELLIPSIS "\xE2\x80\xA6"
#define ARRAY_CALLS "array np.array tensor"
#define SCALAR_CALLS "np.float16 np.float32 np.float64 np.int8 np.uint8 np.int32 np.int64"
#define DIMENSION_CALLS "np.int32 np.int64 np.uint32 np.uint64"
#define SPARSE_FORM "a sparse vector is like {\"17\": 0.4}"

struct scan {
    struct bytes rest;
    /* Semicolons part the values, so a comma is a decimal mark. */
    bool has_semicolons;
    unsigned depth;
    struct buffer *out;
    struct vector_reading *reading;
    varve_error *err;
};

/* 0 at the end. */
static uint8_t peek(struct bytes text)
{
    return text.size > 0 ? text.data[0] : 0;
}

static void pass_blanks(struct scan *scan)
{
    while (is_space(peek(scan->rest)))
        scan->rest = bytes_from(scan->rest, 1);
}

/* 0 if the byte opens nothing. */
static uint8_t closer_of(uint8_t byte)
{
    return byte == '[' ? ']' : byte == '{' ? '}' : byte == '(' ? ')' : 0;
}

static uint8_t delimiter_of(const struct scan *scan)
{
    return scan->has_semicolons ? ';' : ',';
}

static struct bytes take_word(struct scan *scan)
{
    struct bytes word = bytes_at(scan->rest.data, 0);
    for (; word.size < scan->rest.size; word.size++) {
        uint8_t byte = word.data[word.size];
        if (is_space(byte) || byte == delimiter_of(scan) || byte == '(' || byte == ')' ||
            byte == ']' || byte == '}')
            break;
    }
    scan->rest = bytes_from(scan->rest, word.size);
    return word;
}

static struct bytes take_digits(struct bytes *text)
{
    struct bytes digits = bytes_at(text->data, 0);
    while (digits.size < text->size && is_digit(text->data[digits.size]))
        digits.size++;
    *text = bytes_from(*text, digits.size);
    return digits;
}

static bool is_exponent(struct bytes text)
{
    if (!take_prefix(&text, "e") && !take_prefix(&text, "E"))
        return false;
    if (!take_prefix(&text, "-"))
        take_prefix(&text, "+");
    return take_digits(&text).size > 0 && text.size == 0;
}

/* JSON has no plus sign, and needs a digit on each side of a point. */
static bool write_number(struct scan *scan, struct bytes word)
{
    if (take_prefix(&word, "-") || take_prefix(&word, MINUS_SIGN))
        buffer_u8(scan->out, '-');
    else
        take_prefix(&word, "+");
    struct bytes whole = take_digits(&word);
    bool has_mark = take_prefix(&word, ".") || take_prefix(&word, ",");
    struct bytes fraction = take_digits(&word);
    if (whole.size + fraction.size == 0 || (whole.size > 1 && whole.data[0] == '0') ||
        (word.size > 0 && !is_exponent(word)))
        return false;
    buffer_bytes(scan->out, whole.size > 0 ? whole : bytes_of("0"));
    if (fraction.size > 0)
        buffer_u8(scan->out, '.');
    buffer_bytes(scan->out, fraction);
    buffer_bytes(scan->out, word);
    scan->reading->numbers++;
    scan->reading->has_decimal_mark |= has_mark;
    return true;
}

static varve_status refuse_cut_off(struct scan *scan)
{
    scan->reading->is_cut_off = true;
    return fail(scan->err, VARVE_INVALID,
                "the vector's bracket is never closed; it was cut off, as a spreadsheet cuts a "
                "cell at 32,767 characters");
}

static varve_status refuse_word(struct scan *scan, struct bytes word, size_t index)
{
    if (take_suffix(&word, "...") || take_suffix(&word, ELLIPSIS)) {
        scan->reading->is_elided = true;
        return fail(scan->err, VARVE_INVALID,
                    "\"...\" stands for some of the vector's values, as when NumPy prints a long "
                    "array; write it in full, as tolist() does");
    }
    if (scan->rest.size == 0 && scan->depth > 0)
        return refuse_cut_off(scan);
    return fail(scan->err, VARVE_INVALID, "the vector's value at index %zu is %s, not a number",
                index, word.size > 0 ? QUOTED(word) : "missing");
}

static varve_status read_item(struct scan *scan, size_t index);

/* What follows an array's values, such as dtype=float32 or shape=(3,), says nothing of them. */
static void pass_keywords(struct scan *scan)
{
    struct bytes rest = scan->rest;
    if (!take_prefix(&rest, ",") || !is_letter(peek(trim(rest))))
        return;
    for (size_t open = 0; rest.size > 0 && (open > 0 || peek(rest) != ')');) {
        open += peek(rest) == '(';
        open -= peek(rest) == ')';
        rest = bytes_from(rest, 1);
    }
    scan->rest = rest;
}

/* `name(` has been taken. */
static varve_status read_call(struct scan *scan, bool is_array, size_t index)
{
    if (is_array) {
        TRY(read_item(scan, index));
        pass_keywords(scan);
    } else {
        struct bytes word = take_word(scan);
        if (!write_number(scan, word))
            return refuse_word(scan, word, index);
    }
    return take_prefix(&scan->rest, ")") ? VARVE_OK : refuse_word(scan, take_word(scan), index);
}

static bool is_at_end(const struct scan *scan, uint8_t closer)
{
    return closer ? peek(scan->rest) == closer : scan->rest.size == 0;
}

/* With no `closer`, it runs to the end. [0,5 0,25] must not pass for four values. */
static varve_status read_items(struct scan *scan, uint8_t closer)
{
    bool is_delimited = false;
    buffer_u8(scan->out, '[');
    pass_blanks(scan);
    for (size_t index = 0; !is_at_end(scan, closer); index++) {
        if (scan->rest.size == 0)
            return refuse_cut_off(scan);
        if (index > 0) {
            bool has_delimiter = peek(scan->rest) == delimiter_of(scan);
            if (index > 1 && has_delimiter != is_delimited)
                return fail(scan->err, VARVE_INVALID,
                            "the vector's values are not all parted alike, at index %zu; part "
                            "them by commas, by semicolons or by spaces alone",
                            index);
            is_delimited = has_delimiter;
            scan->rest = bytes_from(scan->rest, has_delimiter);
            buffer_u8(scan->out, ',');
        }
        pass_blanks(scan);
        TRY(read_item(scan, index));
        pass_blanks(scan);
    }
    scan->rest = bytes_from(scan->rest, closer != 0);
    buffer_u8(scan->out, ']');
    return VARVE_OK;
}

static varve_status read_list(struct scan *scan)
{
    if (scan->depth == DEEPEST_LIST)
        return fail(scan->err, VARVE_INVALID, "it is nested deeper than a list of vectors");
    uint8_t closer = closer_of(peek(scan->rest));
    scan->rest = bytes_from(scan->rest, 1);
    scan->depth++;
    TRY(read_items(scan, closer));
    scan->depth--;
    return VARVE_OK;
}

static bool take_array_call(struct scan *scan, struct bytes name)
{
    return is_among(name, ARRAY_CALLS) && bytes_start_with(scan->rest, bytes_of("([")) &&
           take_prefix(&scan->rest, "(");
}

static varve_status read_item(struct scan *scan, size_t index)
{
    if (closer_of(peek(scan->rest)))
        return read_list(scan);
    struct bytes word = take_word(scan);
    if (!is_letter(peek(word)))
        return write_number(scan, word) ? VARVE_OK : refuse_word(scan, word, index);
    if (take_array_call(scan, word))
        return read_call(scan, true, index);
    if (is_among(word, SCALAR_CALLS) && take_prefix(&scan->rest, "("))
        return read_call(scan, false, index);
    return refuse_word(scan, word, index);
}

static bool is_enclosed(struct scan scan)
{
    return closer_of(peek(scan.rest)) || take_array_call(&scan, take_word(&scan));
}

varve_status vector_read(struct bytes text, struct buffer *out, struct vector_reading *reading,
                         varve_error *err)
{
    *reading = (struct vector_reading){0};
    struct scan scan = {trim(text), holds(text, ';'), 0, out, reading, err};
    TRY(is_enclosed(scan) ? read_item(&scan, 0) : read_items(&scan, 0));
    if (scan.rest.size > 0)
        return fail(err, VARVE_INVALID, "%s follows the vector", QUOTED(scan.rest));
    return buffer_check(out, err);
}

bool looks_sparse(struct bytes text)
{
    text = trim(text);
    if (take_prefix(&text, "["))
        return peek(trim(text)) == '{';
    return take_prefix(&text, "{") && (holds(text, ':') || bytes_are(trim(text), "}"));
}

static struct bytes take_until(struct bytes *text, const char *stops)
{
    struct bytes taken = bytes_at(text->data, 0);
    while (taken.size < text->size && !holds(bytes_of(stops), (char)text->data[taken.size]))
        taken.size++;
    *text = bytes_from(*text, taken.size);
    return taken;
}

/* Without its quotes, or NumPy's call around it. */
static struct bytes unwrap_name(struct bytes name)
{
    uint8_t first = peek(name);
    if (name.size >= 2 && (first == '"' || first == '\'') && name.data[name.size - 1] == first)
        return bytes_at(name.data + 1, name.size - 2);
    struct bytes inside = name;
    bool is_call = is_among(take_until(&inside, "("), DIMENSION_CALLS) &&
                   take_prefix(&inside, "(") && take_suffix(&inside, ")");
    return is_call ? inside : name;
}

static varve_status read_pair(struct scan *scan, size_t index)
{
    struct bytes name = take_until(&scan->rest, ":,}");
    if (scan->rest.size == 0)
        return refuse_cut_off(scan);
    if (!take_prefix(&scan->rest, ":"))
        return fail(scan->err, VARVE_INVALID,
                    "the vector has %s at index %zu, not a dimension and its weight; " SPARSE_FORM,
                    QUOTED(name), index);
    json_write_string(scan->out, unwrap_name(trim(name)));
    buffer_u8(scan->out, ':');
    pass_blanks(scan);
    return read_item(scan, index);
}

/* It stands at the opening bracket. */
static varve_status read_parted(struct scan *scan, varve_status (*read)(struct scan *, size_t))
{
    uint8_t closer = closer_of(peek(scan->rest));
    buffer_u8(scan->out, peek(scan->rest));
    scan->rest = bytes_from(scan->rest, 1);
    pass_blanks(scan);
    for (size_t index = 0; peek(scan->rest) != closer; index++) {
        if (scan->rest.size == 0)
            return refuse_cut_off(scan);
        if (index > 0 && !take_prefix(&scan->rest, ","))
            return fail(scan->err, VARVE_INVALID, "a comma must come before index %zu, at %s",
                        index, QUOTED(scan->rest));
        buffer_text(scan->out, index > 0 ? "," : "");
        pass_blanks(scan);
        TRY(read(scan, index));
        pass_blanks(scan);
    }
    scan->rest = bytes_from(scan->rest, 1);
    buffer_u8(scan->out, closer);
    return VARVE_OK;
}

static varve_status read_sparse(struct scan *scan, size_t index)
{
    (void)index;
    if (peek(scan->rest) != '{')
        return fail(scan->err, VARVE_INVALID, "there is no vector at %s; " SPARSE_FORM,
                    QUOTED(scan->rest));
    return read_parted(scan, read_pair);
}

varve_status sparse_vector_read(struct bytes text, struct buffer *out, varve_error *err)
{
    struct scan scan = {trim(text), false, 1, out, &(struct vector_reading){0}, err};
    TRY(peek(scan.rest) == '[' ? read_parted(&scan, read_sparse) : read_sparse(&scan, 0));
    if (scan.rest.size > 0)
        return fail(err, VARVE_INVALID, "%s follows the vector", QUOTED(scan.rest));
    return buffer_check(out, err);
}
