#include "wave/checkpoint/tape.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define CHUNK_REALS 4096
#define MOST_UNSYNCED (32 << 20) /* so that the last sync, which nothing can cancel, is short */

static void swap_if_big_endian(unsigned char *items, size_t count, size_t width)
{
    for (size_t i = 0; __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ && i < count; i++, items += width) {
        for (size_t low = 0, high = width - 1; low < high; low++, high--) {
            unsigned char byte = items[low];
            items[low] = items[high], items[high] = byte;
        }
    }
}

static bool write_bytes(ud_tape *tape, const void *bytes, size_t count)
{
    if (fwrite(bytes, 1, count, tape->stream) != count) return false;
    tape->unsynced += count;
    if (tape->unsynced < MOST_UNSYNCED) return true;
    tape->unsynced = 0;
    if (fflush(tape->stream) != 0) return false;
    fsync(fileno(tape->stream)); /* not every file system can */
    return true;
}

/* A text keeps its own failure to grow. */
static ud_tape_fault pass_in_memory(ud_tape *tape, void *bytes, size_t count)
{
    if (!tape->reads) {
        ud_text_append(tape->memory, bytes, count);
        return UD_TAPE_SOUND;
    }
    if (count > tape->memory->length - tape->at) return UD_TAPE_DAMAGED;
    memcpy(bytes, tape->memory->data + tape->at, count);
    tape->at += count;
    return UD_TAPE_SOUND;
}

void ud_tape_bytes(ud_tape *tape, void *bytes, size_t count)
{
    if (tape->fault) return;
    if (tape->memory)
        tape->fault = pass_in_memory(tape, bytes, count);
    else if (tape->reads && fread(bytes, 1, count, tape->stream) != count)
        tape->fault = ferror(tape->stream) ? UD_TAPE_FAILED : UD_TAPE_DAMAGED;
    else if (!tape->reads && tape->stream && !write_bytes(tape, bytes, count))
        tape->fault = UD_TAPE_FAILED;
    if (!tape->fault) tape->sum = (uint32_t)crc32_z(tape->sum, bytes, count);
}

static void pass_items(ud_tape *tape, void *items, size_t count, size_t width)
{
    swap_if_big_endian(items, count, width);
    ud_tape_bytes(tape, items, count * width);
    swap_if_big_endian(items, count, width);
}

void ud_tape_word(ud_tape *tape, uint64_t *word)
{
    pass_items(tape, word, 1, sizeof *word);
}

void ud_tape_real(ud_tape *tape, double *real)
{
    pass_items(tape, real, 1, sizeof *real);
}

static void convert(void *to, ud_precision to_precision, const void *from, ud_precision precision,
                    size_t count)
{
    if (precision == to_precision) memcpy(to, from, count * ud_real_bytes(precision));
    for (size_t i = 0; precision != to_precision && i < count; i++)
        ud_real_put(to, to_precision, i, ud_real_get(from, precision, i));
}

void ud_tape_array(ud_tape *tape, const undula_array *array, ud_precision precision)
{
    ud_precision own = ud_dtype_precision(array->dtype);
    size_t reals = ud_array_count(array) * (ud_dtype_is_complex(array->dtype) ? 2 : 1);
    union {
        float floats[CHUNK_REALS];
        double doubles[CHUNK_REALS];
    } chunk;
    for (size_t first = 0; !tape->fault && first < reals; first += CHUNK_REALS) {
        size_t count = UD_MIN(CHUNK_REALS, reals - first);
        char *values = (char *)array->data + first * ud_real_bytes(own);
        if (!tape->reads) convert(&chunk, precision, values, own, count);
        pass_items(tape, &chunk, count, ud_real_bytes(precision));
        if (tape->fault) return;
        if (tape->reads) convert(values, own, &chunk, precision, count);
        if (tape->monitor && ud_progress(tape->monitor, tape->done))
            tape->fault = UD_TAPE_CANCELLED;
    }
}

void ud_tape_seal(ud_tape *tape)
{
    uint64_t sum = tape->sum, kept = sum;
    ud_tape_word(tape, &kept);
    if (!tape->fault && kept != sum) tape->fault = UD_TAPE_DAMAGED;
    tape->sum = (uint32_t)sum; /* a CRC that takes in its own value forgets all before it */
}
