#include "formats/npy_header.h"

#include <string.h>

#include "base/memory.h"

enum { LONGEST_HEADER = 1 << 20 };

static bool take(const char **at, const char *word)
{
    *at += strspn(*at, " \t\r\n");
    size_t length = strlen(word);
    if (strncmp(*at, word, length) != 0) return false;
    *at += length;
    return true;
}

static bool take_string(const char **at, char *out, size_t size)
{
    if (!take(at, "'") && !take(at, "\"")) return false;
    const char *close = strchr(*at, (*at)[-1]);
    if (!close) return false;
    ud_format(out, size, "%.*s", (int)(close - *at), *at);
    *at = close + 1;
    return true;
}

static undula_status damaged(const char *at)
{
    return ud_fail(UNDULA_EINVAL, "its header is damaged at \"%s\"; save it again with numpy.save",
                   ud_excerpt(at, UD_MIN(strlen(at), 40)).text);
}

static undula_status parse_shape(const char **at, undula_array *array)
{
    if (!take(at, "(")) return damaged(*at);
    array->rank = 0;
    while (!take(at, ")")) {
        if (array->rank == UNDULA_MAX_RANK)
            return ud_fail(UNDULA_EINVAL, "it has more than %d axes", UNDULA_MAX_RANK);
        const char *first = *at;
        int64_t size = 0;
        for (; ud_is_digit(**at) && size < INT64_MAX / 10; (*at)++) size = size * 10 + (**at - '0');
        if (*at == first) return damaged(first);
        take(at, "L"); /* as Python 2 wrote long integers */
        if (!take(at, ",") && **at != ')') return damaged(first);
        array->shape[array->rank++] = size;
    }
    return UNDULA_OK;
}

static undula_status parse_type(const char **at, ud_npy_header *header)
{
    static const struct {
        const char *code;
        size_t bytes;
        undula_dtype becomes;
    } types[] = {
        {"f4", 4, UNDULA_FLOAT32},      {"f8", 8, UNDULA_FLOAT64}, {"c8", 8, UNDULA_COMPLEX64},
        {"c16", 16, UNDULA_COMPLEX128}, {"b1", 1, UNDULA_FLOAT64}, {"i1", 1, UNDULA_FLOAT64},
        {"u1", 1, UNDULA_FLOAT64},      {"i2", 2, UNDULA_FLOAT64}, {"u2", 2, UNDULA_FLOAT64},
        {"i4", 4, UNDULA_FLOAT64},      {"u4", 4, UNDULA_FLOAT64}, {"i8", 8, UNDULA_FLOAT64},
        {"u8", 8, UNDULA_FLOAT64}};
    char code[32] = "structured";
    if (!take(at, "[") && !take_string(at, code, sizeof code)) return damaged(*at);
    const char *bare = code + (*code && strchr("<>|=", *code));
    for (size_t i = 0; i < UD_COUNT(types); i++) {
        if (strcmp(bare, types[i].code) != 0) continue;
        header->kind = *bare;
        header->item_bytes = types[i].bytes;
        header->swapped = *code == (UD_NPY_BIG_ENDIAN_HOST ? '<' : '>');
        header->array.dtype = types[i].becomes;
        return UNDULA_OK;
    }
    return ud_fail(
        UNDULA_EINVAL,
        "its dtype is '%s'; save it as complex64, complex128, float32, float64 or integers",
        ud_quoted(code).text);
}

static undula_status parse_dict(const char *at, ud_npy_header *header)
{
    bool has_shape = false, has_order = false;
    if (!take(&at, "{")) return damaged(at);
    while (!take(&at, "}")) {
        const char *entry = at;
        char key[32];
        if (!take_string(&at, key, sizeof key) || !take(&at, ":")) return damaged(entry);
        if (strcmp(key, "descr") == 0) {
            UD_TRY(parse_type(&at, header));
        } else if (strcmp(key, "shape") == 0) {
            UD_TRY(parse_shape(&at, &header->array));
            has_shape = true;
        } else {
            header->fortran_order = take(&at, "True");
            has_order =
                strcmp(key, "fortran_order") == 0 && (header->fortran_order || take(&at, "False"));
            if (!has_order) return damaged(entry);
        }
        if (!take(&at, ",") && *at != '}') return damaged(at);
    }
    if (header->kind && has_shape && has_order) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL, "its header lacks one of descr, fortran_order and shape");
}

static undula_status refuse_foreign(const unsigned char *start, size_t length)
{
    if (length == 0) return ud_fail(UNDULA_EINVAL, "it is empty");
    if (length >= 2 && memcmp(start, "PK", 2) == 0)
        return ud_fail(UNDULA_EINVAL,
                       "it is a zip or .npz archive; save one array with numpy.save");
    if (length >= 2 && memcmp(start, "\x1f\x8b", 2) == 0)
        return ud_fail(UNDULA_EINVAL, "it is compressed; run gunzip on it first");
    return ud_fail(UNDULA_EINVAL, "it is not a .npy file; save the array with numpy.save");
}

undula_status ud_npy_read_header(FILE *stream, ud_npy_header *header)
{
    *header = (ud_npy_header){0};
    unsigned char start[8], size[4] = {0};
    size_t got = fread(start, 1, sizeof start, stream);
    if (got < sizeof start || memcmp(start, UD_NPY_MAGIC, 6) != 0)
        return refuse_foreign(start, got);
    if (start[6] < 1 || start[6] > 3)
        return ud_fail(UNDULA_EINVAL, "it is .npy version %d; versions 1 to 3 are read", start[6]);

    bool whole = fread(size, start[6] == 1 ? 2 : 4, 1, stream) == 1;
    size_t length = size[0] | (size_t)size[1] << 8 | (size_t)size[2] << 16 | (size_t)size[3] << 24;
    if (length > LONGEST_HEADER)
        return ud_fail(UNDULA_EINVAL, "its header is damaged: it claims %zu bytes", length);
    char *text = ud_alloc_zeroed(length + 1, 1);
    if (!text) return UNDULA_ENOMEM;
    undula_status status = whole && fread(text, 1, length, stream) == length
                               ? parse_dict(text, header)
                               : ud_fail(UNDULA_EINVAL, "it ends inside its header");
    ud_free(text);
    return status;
}
