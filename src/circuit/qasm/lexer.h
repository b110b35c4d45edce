/* OpenQASM text as tokens, and errors that point into it. */
#ifndef UD_CIRCUIT_QASM_LEXER_H
#define UD_CIRCUIT_QASM_LEXER_H

#include <string.h>

#include "base/text.h"
#include "circuit/qasm/names.h"

/* Any other token is one character, which is its kind. */
enum {
    UD_TOKEN_END = 256,
    UD_TOKEN_NAME,
    UD_TOKEN_INTEGER,
    UD_TOKEN_REAL,
    UD_TOKEN_STRING,
    UD_TOKEN_PHYSICAL, /* $3 */
    UD_TOKEN_UPDATE,   /* += and its like */
    UD_TOKEN_ARROW,
    UD_TOKEN_EQUAL,
    UD_TOKEN_UNEQUAL,
    UD_TOKEN_AT_MOST,
    UD_TOKEN_AT_LEAST,
    UD_TOKEN_SHIFT_LEFT,
    UD_TOKEN_SHIFT_RIGHT,
    UD_TOKEN_AND,
    UD_TOKEN_OR,
    UD_TOKEN_POWER
};

typedef struct ud_token {
    int kind;
    uint32_t detail;  /* a name's number, or the kind of an update's operator */
    const char *text; /* in the source */
    size_t length;
} ud_token;

/* A copy of it is a place to come back to. */
typedef struct ud_lexer {
    const char *name;
    const char *begin, *end;
    ud_names *names;
    ud_token token;           /* the next one to be used */
    const char *previous_end; /* of the last one used */
} ud_lexer;

undula_status ud_lexer_start(ud_lexer *lexer, ud_names *names, const char *name, const char *text,
                             size_t length);
undula_status ud_lexer_advance(ud_lexer *lexer);
const char *ud_lexer_line_end(const ud_lexer *lexer);
/* Drops the token and the rest of its line. */
undula_status ud_lexer_skip_line(ud_lexer *lexer);
/* `wanted` words what should have come, as in "';'" or "a register's name". */
void ud_lexer_expected(const ud_lexer *lexer, const char *wanted);
#define ud_lexer_unexpected(lexer, wanted) (ud_lexer_expected(lexer, wanted), UNDULA_EINVAL)

/* Appends the file, line and column of `at`. */
void ud_lexer_locate(const ud_lexer *lexer, const char *at, ud_text *out);
/* Records a message with that place, and the source line below it. */
void ud_lexer_error(const ud_lexer *lexer, const char *at, const char *format, ...) UD_PRINTF(3, 4);

static inline bool ud_token_is(const ud_token *token, const char *word)
{
    return token->length == strlen(word) && memcmp(token->text, word, token->length) == 0;
}

/* Whether a statement assigns, if this follows its first name. */
static inline bool ud_token_starts_assignment(const ud_token *token)
{
    return token->kind == '=' || token->kind == '[' || token->kind == UD_TOKEN_UPDATE;
}

static inline ud_label ud_token_label(const ud_token *token)
{
    return ud_excerpt(token->text, token->length);
}

#endif
