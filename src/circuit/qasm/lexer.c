#include "circuit/qasm/lexer.h"

#include "base/wording.h"

/* How much of a long line is shown on each side of an error. */
#define CONTEXT_BYTES 60

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static bool is_operator(char c)
{
    return c == '-' || c == '+' || c == '*' || c == '/' || c == '%' || c == '^' || c == '&' ||
           c == '|' || c == '<' || c == '>' || c == '=' || c == '!';
}

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static bool is_continuation(char c)
{
    return ((unsigned char)c & 0xC0) == 0x80;
}

static inline bool starts_with(const char *at, const char *end, const char *prefix)
{
    size_t length = strlen(prefix);
    return (size_t)(end - at) >= length && memcmp(at, prefix, length) == 0;
}

/* Appends source text, one column per character, and returns the columns. */
static int show_source(ud_text *out, const char *at, const char *end)
{
    int columns = 0;
    for (; at < end; columns++) {
        size_t length = ud_utf8_length(at, (size_t)(end - at));
        unsigned char first = (unsigned char)*at;
        bool control = first < ' ' || first == 0x7F ||
                       (length == 2 && first == 0xC2 && (unsigned char)at[1] < 0xA0);
        if (length && !control)
            ud_text_append(out, at, length);
        else
            ud_text_append(out, first == '\t' ? " " : "?", 1);
        at += UD_MAX(length, 1);
    }
    return columns;
}

static void show_line(ud_text *out, const char *line, const char *at, const char *end)
{
    const char *from = at - UD_MIN(at - line, CONTEXT_BYTES), *to = at;
    while (from < at && is_continuation(*from)) from++;
    while (to < end && !is_line_end(*to) && to - at < CONTEXT_BYTES) to++;
    const char *lead = from > line ? "..." : "";
    ud_text_add(out, "\n    %s", lead);
    int indent = (int)strlen(lead) + show_source(out, from, at);
    show_source(out, at, to);
    ud_text_add(out, "%s\n    %*s^", to < end && !is_line_end(*to) ? "..." : "", indent, "");
}

/* Returns where the line starts. */
static const char *add_place(const ud_lexer *lexer, const char *at, ud_text *out)
{
    size_t line_number = 1, column = 1;
    const char *line = lexer->begin;
    for (const char *c = lexer->begin; c < at; c++) {
        column += !is_continuation(*c);
        if (!is_line_end(*c) || starts_with(c, lexer->end, "\r\n")) continue;
        line_number++;
        column = 1;
        line = c + 1;
    }
    ud_text_add(out, "%s, line %zu, column %zu: ", lexer->name, line_number, column);
    return line;
}

void ud_lexer_locate(const ud_lexer *lexer, const char *at, ud_text *out)
{
    add_place(lexer, at, out);
}

void ud_lexer_error(const ud_lexer *lexer, const char *at, const char *format, ...)
{
    ud_text message = {0};
    const char *line = add_place(lexer, at, &message);
    va_list arguments;
    va_start(arguments, format);
    ud_text_add_list(&message, format, arguments);
    va_end(arguments);
    show_line(&message, line, at, lexer->end);
    ud_error_set("", "%s", ud_wording(&message));
    ud_text_free(&message);
}

void ud_lexer_expected(const ud_lexer *lexer, const char *wanted)
{
    const ud_token *token = &lexer->token;
    /* A missing semicolon is the fault of the line before. */
    const char *at = strcmp(wanted, "';'") == 0 ? lexer->previous_end : token->text;
    if (token->kind == UD_TOKEN_END)
        ud_lexer_error(lexer, lexer->previous_end, "expected %s, but the text ends", wanted);
    else
        ud_lexer_error(lexer, at, "expected %s, not '%s'", wanted, ud_token_label(token).text);
}

static undula_status fail(const ud_lexer *lexer, const char *at, const char *message)
{
    ud_lexer_error(lexer, at, "%s", message);
    return UNDULA_EINVAL;
}

static const char *line_end(const char *at, const char *end)
{
    while (at < end && !is_line_end(*at)) at++;
    return at;
}

static inline bool are_eight_digits(const char *at)
{
    const uint64_t each = 0x0101010101010101;
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return !(((bytes + 0x46 * each) | (bytes - '0' * each)) & 0x80 * each);
}

static inline const char *skip_digits(const char *at, const char *end)
{
    for (;; at++) {
        while (end - at >= 8 && are_eight_digits(at)) at += 8;
        while (at < end && ud_is_digit(*at)) at++;
        if (end - at < 2 || *at != '_' || !ud_is_digit(at[1])) return at;
    }
}

/* Any character outside ASCII counts as a letter, but for the spaces, quotes, dashes and signs
 * that come with text pasted from a page. */
static size_t foreign_letter_length(const char *at, const char *end)
{
    size_t length = ud_utf8_length(at, (size_t)(end - at));
    if (length < 2) return 0;
    unsigned code = (unsigned char)at[0] & 0xFFu >> (length + 1);
    for (size_t i = 1; i < length; i++) code = code << 6 | ((unsigned char)at[i] & 0x3F);
    bool is_sign = (code < 0xC0 && code != 0xAA && code != 0xB5 && code != 0xBA) || code == 0xD7 ||
                   code == 0xF7 || (code >= 0x2000 && code < 0x2070) ||
                   (code >= 0x2190 && code < 0x2C00) || (code >= 0x3000 && code < 0x3005) ||
                   (code >= 0xFEFF && code < 0xFF21);
    return is_sign ? 0 : length;
}

static inline const char *skip_name(const char *at, const char *end)
{
    for (;;) {
        while (at < end && (is_letter(*at) || ud_is_digit(*at))) at++;
        size_t length = at < end && *at & 0x80 ? foreign_letter_length(at, end) : 0;
        if (!length) return at;
        at += length;
    }
}

static inline undula_status take(ud_lexer *lexer, int kind, const char *at, const char *next)
{
    lexer->token = (ud_token){kind, 0, at, (size_t)(next - at)};
    return UNDULA_OK;
}

static inline undula_status take_name(ud_lexer *lexer, const char *at, const char *next)
{
    take(lexer, UD_TOKEN_NAME, at, next);
    return ud_names_find(lexer->names, at, lexer->token.length, &lexer->token.detail);
}

static undula_status take_number(ud_lexer *lexer, const char *at)
{
    const char *end = lexer->end, *digits_end = skip_digits(at, end), *next = digits_end;
    if (*at == '0' && next == at + 1 && next < end &&
        (ud_lower(*next) == 'x' || ud_lower(*next) == 'b' || *next == 'o'))
        return take(lexer, UD_TOKEN_INTEGER, at, skip_name(next, end));
    if (next < end && *next == '.') next = skip_digits(next + 1, end);
    if (next < end && ud_lower(*next) == 'e') {
        const char *exponent = next + 1;
        if (exponent < end && (*exponent == '+' || *exponent == '-')) exponent++;
        if (exponent < end && ud_is_digit(*exponent)) next = skip_digits(exponent, end);
    }
    return take(lexer, next == digits_end ? UD_TOKEN_INTEGER : UD_TOKEN_REAL, at, next);
}

static undula_status take_quoted(ud_lexer *lexer, const char *at)
{
    const char *next = at + 1;
    while (next < lexer->end && *next != *at && !is_line_end(*next)) next++;
    if (next == lexer->end || *next != *at)
        return fail(lexer, at, "this string has no closing quote");
    return *at == '`' ? take_name(lexer, at, next + 1) : take(lexer, UD_TOKEN_STRING, at, next + 1);
}

static undula_status take_operator(ud_lexer *lexer, const char *at)
{
    static const char pairs[][3] = {"->", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||", "**"};
    const char *next = at + 1, *end = lexer->end;
    int kind = (unsigned char)*at;
    if (next == end || ud_is_digit(*next) || is_letter(*next)) return take(lexer, kind, at, next);
    for (size_t i = 0; i < UD_COUNT(pairs); i++)
        if (pairs[i][0] == at[0] && pairs[i][1] == at[1]) kind = UD_TOKEN_ARROW + (int)i;
    next += kind >= UD_TOKEN_ARROW;
    bool may_update = kind < UD_TOKEN_ARROW ? kind != '=' : kind >= UD_TOKEN_SHIFT_LEFT;
    if (!may_update || next == end || *next != '=') return take(lexer, kind, at, next);
    take(lexer, UD_TOKEN_UPDATE, at, next + 1);
    lexer->token.detail = (uint32_t)kind;
    return UNDULA_OK;
}

static undula_status take_rare(ud_lexer *lexer, const char *at)
{
    const char *end = lexer->end;
    bool digit_follows = at + 1 < end && ud_is_digit(at[1]);
    if (*at == '.' && digit_follows) return take_number(lexer, at);
    if (*at == '$' && digit_follows)
        return take(lexer, UD_TOKEN_PHYSICAL, at, skip_digits(at + 1, end));
    if (*at == '"' || *at == '\'' || *at == '`') return take_quoted(lexer, at);
    if (foreign_letter_length(at, end)) return take_name(lexer, at, skip_name(at, end));
    size_t length = ud_utf8_length(at, (size_t)(end - at));
    return take(lexer, (unsigned char)*at, at, at + UD_MAX(length, 1));
}

/* Returns `at` if no comment starts there, and NULL if one has no end. */
static const char *skip_comment(const char *at, const char *end)
{
    if (starts_with(at, end, "//")) return line_end(at, end);
    if (!starts_with(at, end, "/*")) return at;
    for (at += 2; at < end; at++)
        if (starts_with(at, end, "*/")) return at + 2;
    return NULL;
}

undula_status ud_lexer_advance(ud_lexer *lexer)
{
    const char *at = lexer->token.text + lexer->token.length, *end = lexer->end;
    lexer->previous_end = at;
    while (at < end) {
        char c = *at;
        if (c == ' ' || (c >= '\t' && c <= '\r')) {
            at++;
            continue;
        }
        if (is_letter(c)) return take_name(lexer, at, skip_name(at + 1, end));
        if (ud_is_digit(c)) return take_number(lexer, at);
        if (c == '[' || c == ']' || c == ';' || c == ',' || c == '(' || c == ')')
            return take(lexer, c, at, at + 1);
        if (is_operator(c) && (c != '/' || skip_comment(at, end) == at))
            return take_operator(lexer, at);
        /* A no-break space comes from a web page. */
        const char *next = starts_with(at, end, "\xC2\xA0") ? at + 2 : skip_comment(at, end);
        if (!next) return fail(lexer, at, "this comment has no '*/'");
        if (next == at) return take_rare(lexer, at);
        at = next;
    }
    return take(lexer, UD_TOKEN_END, at, at);
}

const char *ud_lexer_line_end(const ud_lexer *lexer)
{
    return line_end(lexer->token.text, lexer->end);
}

undula_status ud_lexer_skip_line(ud_lexer *lexer)
{
    lexer->token.length = (size_t)(ud_lexer_line_end(lexer) - lexer->token.text);
    return ud_lexer_advance(lexer);
}

undula_status ud_lexer_start(ud_lexer *lexer, ud_names *names, const char *name, const char *text,
                             size_t length)
{
    const char *end = text + length;
    if (starts_with(text, end, "\xEF\xBB\xBF")) text += 3;
    *lexer = (ud_lexer){name, text, end, names, .token = {.text = text}};
    if (starts_with(text, end, "\xFF\xFE") || starts_with(text, end, "\xFE\xFF") ||
        (end - text >= 2 && !text[0] != !text[1]))
        return ud_fail(UNDULA_EINVAL, "%s is UTF-16 or not text at all; save it as UTF-8", name);
    return ud_lexer_advance(lexer);
}
