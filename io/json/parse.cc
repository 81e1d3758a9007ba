// The bridge to simdjson, and the only C++ in Varve. The On Demand interface checks only what is
// visited, so this visits everything; it is used because it gives each number's own spelling.
#include <charconv>
#include <new>
#include <simdjson.h>

#include "io/json/parse.h"

extern "C" {
#include "io/base/arena.h"
#include "io/base/limits.h"
#include "io/json/tree.h"
#include "io/json/write.h"
}

namespace ondemand = simdjson::ondemand;
using simdjson::error_code;

struct json_parser {
    ondemand::parser parser;
    simdjson::dom::parser validator;
    // The text in brackets, so that a lone scalar needs no code of its own, then padding; and as
    // much again for its strings, unescaped. simdjson has a buffer for those, but does not check
    // that it could be allocated.
    std::unique_ptr<char[]> copy;
    size_t capacity = 0;
    uint8_t *next_string = nullptr;
    arena nodes = {};
    size_t values_left = 0;
    unsigned wrapping = 0;
};

namespace
{

// Past this, memory is given back before a text that needs much less.
constexpr size_t KEPT_BYTES = 4 * MIB;
// So short a text cannot pass the limit on values.
constexpr size_t MOST_VALIDATED_BYTES = 64 * KIB;
// What a request may add around its largest document.
constexpr size_t VALUES_PER_WRAPPING = MIB;

bytes bytes_of_view(std::string_view view)
{
    return bytes_at(view.data(), view.size());
}

bool skip_digits(std::string_view &text)
{
    size_t count = 0;
    while (count < text.size() && text[count] >= '0' && text[count] <= '9')
        count++;
    text.remove_prefix(count);
    return count > 0;
}

bool skip_one_of(std::string_view &text, std::string_view choices)
{
    if (text.empty() || choices.find(text[0]) == std::string_view::npos)
        return false;
    text.remove_prefix(1);
    return true;
}

// simdjson's own check refuses numbers beyond 64 bits, which a stored member may hold.
bool is_number(std::string_view text)
{
    skip_one_of(text, "-");
    if (!skip_one_of(text, "0") && !skip_digits(text))
        return false;
    if (skip_one_of(text, ".") && !skip_digits(text))
        return false;
    if (skip_one_of(text, "eE")) {
        skip_one_of(text, "+-");
        if (!skip_digits(text))
            return false;
    }
    return text.empty();
}

error_code read_literal(ondemand::value value, json *node)
{
    std::string_view token = value.raw_json_token();
    token = token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
    node->text = bytes_of_view(token);
    if (token == "null")
        node->type = JSON_NULL;
    else if (token == "true" || token == "false")
        node->type = JSON_BOOL;
    else if (is_number(token))
        node->type = JSON_NUMBER;
    else
        return simdjson::NUMBER_ERROR;
    return simdjson::SUCCESS;
}

error_code unescape(json_parser *parser, simdjson::simdjson_result<ondemand::raw_json_string> found,
                    std::string_view &text)
{
    SIMDJSON_TRY(found.error());
    return parser->parser.unescape(found.value_unsafe(), parser->next_string).get(text);
}

error_code read_value(json_parser *parser, ondemand::value value, unsigned depth_left, json *node);

error_code read_child(json_parser *parser, ondemand::value value, unsigned depth_left, bytes name,
                      const json **&link)
{
    if (parser->values_left == 0)
        return simdjson::CAPACITY;
    parser->values_left--;
    json *child = static_cast<json *>(arena_alloc(&parser->nodes, sizeof(json)));
    if (!child)
        return simdjson::MEMALLOC;
    *child = json{};
    child->name = name;
    *link = child;
    link = &child->next;
    return read_value(parser, value, depth_left - 1, child);
}

error_code read_array(json_parser *parser, ondemand::value value, unsigned depth_left, json *node)
{
    node->type = JSON_ARRAY;
    const json **link = &node->first;
    ondemand::array array;
    SIMDJSON_TRY(value.get_array().get(array));
    for (auto item : array) {
        SIMDJSON_TRY(item.error());
        SIMDJSON_TRY(read_child(parser, item.value_unsafe(), depth_left, bytes{}, link));
        node->count++;
    }
    return simdjson::SUCCESS;
}

error_code read_object(json_parser *parser, ondemand::value value, unsigned depth_left, json *node)
{
    node->type = JSON_OBJECT;
    const json **link = &node->first;
    ondemand::object object;
    SIMDJSON_TRY(value.get_object().get(object));
    for (auto member : object) {
        std::string_view name;
        SIMDJSON_TRY(unescape(parser, member.key(), name));
        ondemand::value child = member.value_unsafe().value();
        SIMDJSON_TRY(read_child(parser, child, depth_left, bytes_of_view(name), link));
        node->count++;
    }
    return simdjson::SUCCESS;
}

error_code read_value(json_parser *parser, ondemand::value value, unsigned depth_left, json *node)
{
    ondemand::json_type type;
    SIMDJSON_TRY(value.type().get(type));
    if (type == ondemand::json_type::string) {
        std::string_view text;
        SIMDJSON_TRY(unescape(parser, value.get_raw_json_string(), text));
        node->type = JSON_STRING;
        node->text = bytes_of_view(text);
        return simdjson::SUCCESS;
    }
    if (type != ondemand::json_type::array && type != ondemand::json_type::object)
        return read_literal(value, node);
    if (depth_left == 0)
        return simdjson::DEPTH_ERROR;
    if (type == ondemand::json_type::array)
        return read_array(parser, value, depth_left, node);
    return read_object(parser, value, depth_left, node);
}

bool copy_in_brackets(json_parser *parser, bytes text)
{
    size_t needed = text.size + 2 + simdjson::SIMDJSON_PADDING;
    if (needed > parser->capacity || parser->capacity > GREATER(KEPT_BYTES, 4 * needed)) {
        parser->parser = ondemand::parser();
        parser->capacity = needed + needed / 4;
        parser->copy.reset(new (std::nothrow) char[2 * parser->capacity]);
    }
    if (!parser->copy) {
        parser->capacity = 0;
        return false;
    }
    char *copy = parser->copy.get();
    parser->next_string = reinterpret_cast<uint8_t *>(copy + parser->capacity);
    copy[0] = '[';
    if (text.size > 0)
        memcpy(copy + 1, text.data, text.size);
    copy[1 + text.size] = ']';
    memset(copy + text.size + 2, ' ', simdjson::SIMDJSON_PADDING);
    return true;
}

const char *describe(error_code code)
{
    switch (code) {
    case simdjson::UTF8_ERROR:
        return "the text is not UTF-8";
    case simdjson::UNCLOSED_STRING:
        return "a string is never closed";
    case simdjson::UNESCAPED_CHARS:
        return "a string holds a raw control character, such as a tab or a line break";
    case simdjson::STRING_ERROR:
        return "a string holds a bad escape";
    case simdjson::NUMBER_ERROR:
        return "a value is not a number, true, false or null";
    case simdjson::TRAILING_CONTENT:
        return "expected exactly one value";
    default:
        return "a comma, colon, quote or bracket is missing or out of place";
    }
}

// `offset` counts bytes from 1, and is 0 where the place is not known.
varve_status report(error_code code, size_t offset, varve_error *err)
{
    if (code == simdjson::MEMALLOC)
        return fail_memory(err);
    if (code == simdjson::DEPTH_ERROR)
        return fail(err, VARVE_LIMIT, "JSON nests deeper than the limit of %d levels",
                    MAX_DOCUMENT_DEPTH);
    if (code == simdjson::CAPACITY)
        return fail(err, VARVE_LIMIT, "JSON holds more than the limit of %zu values",
                    MAX_DOCUMENT_VALUES);
    if (offset == 0)
        return fail(err, VARVE_INVALID, "malformed JSON: %s", describe(code));
    return fail(err, VARVE_INVALID, "malformed JSON near byte %zu: %s", offset, describe(code));
}

} // namespace

json_parser *json_parser_new(unsigned wrapping)
{
    json_parser *parser = new (std::nothrow) json_parser;
    if (parser)
        parser->wrapping = wrapping;
    return parser;
}

void json_parser_free(json_parser *parser)
{
    if (parser)
        arena_clear(&parser->nodes);
    delete parser;
}

varve_status json_parse(json_parser *parser, bytes text, const json **root, varve_error *err)
{
    arena_reset(&parser->nodes);
    parser->values_left = MAX_DOCUMENT_VALUES + parser->wrapping * VALUES_PER_WRAPPING;
    if (!copy_in_brackets(parser, text))
        return fail_memory(err);
    const char *copy = parser->copy.get();
    ondemand::document document;
    error_code code = parser->parser.iterate(copy, text.size + 2, parser->capacity).get(document);
    if (code)
        return report(code, 0, err);

    json brackets = {};
    ondemand::value value;
    code = document.get_value().get(value);
    if (!code)
        code = read_array(parser, value, MAX_DOCUMENT_DEPTH + parser->wrapping + 1, &brackets);
    const char *stopped = copy;
    bool text_remains = document.current_location().get(stopped) == simdjson::SUCCESS;
    if (!code && (text_remains || brackets.count != 1))
        code = simdjson::TRAILING_CONTENT;
    if (code)
        return report(code, LESSER(static_cast<size_t>(stopped - copy), text.size), err);
    *root = brackets.first;
    return VARVE_OK;
}

// The DOM interface is quicker, but it refuses long numbers and does not say where a fault lies. So
// it may only accept, and only objects, since newer releases pass over a byte-order mark.
varve_status json_validate(json_parser *parser, bytes text, varve_error *err)
{
    simdjson::dom::parser &validator = parser->validator;
    bool is_usual = text.size > 0 && text.size <= MOST_VALIDATED_BYTES && text.data[0] == '{';
    if (is_usual &&
        (validator.capacity() > 0 ||
         !validator.allocate(MOST_VALIDATED_BYTES, MAX_DOCUMENT_DEPTH / 2)) &&
        !validator.parse(text.data, text.size).error())
        return VARVE_OK;
    const json *root = nullptr;
    return json_parse(parser, text, &root, err);
}

varve_status json_to_floats(const json *array, float *values, varve_error *err)
{
    size_t index = 0;
    for (const json *item = array->first; item; item = item->next, index++) {
        if (item->type != JSON_NUMBER)
            return fail(err, VARVE_INVALID, "the vector's value at index %zu is %s, not a number",
                        index, json_type_name(item->type));
        const char *text = reinterpret_cast<const char *>(item->text.data);
        // Out of range, it does not say in which direction.
        if (std::from_chars(text, text + item->text.size, values[index]).ec != std::errc())
            values[index] = static_cast<float>(decimal_to_double(text, nullptr));
    }
    return VARVE_OK;
}
