#include "formats/npy.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"

static void swap_bytes(unsigned char *bytes, size_t width)
{
    for (size_t low = 0, high = width - 1; low < high; low++, high--) {
        unsigned char kept = bytes[low];
        bytes[low] = bytes[high];
        bytes[high] = kept;
    }
}

static double integer_value(const ud_npy_header *header, const unsigned char *item)
{
    size_t width = header->item_bytes;
    uint64_t bits = 0;
    for (size_t i = 0; i < width; i++)
        bits = bits << 8 | item[UD_NPY_BIG_ENDIAN_HOST ? i : width - 1 - i];
    uint64_t all = width == 8 ? UINT64_MAX : (UINT64_C(1) << 8 * width) - 1;
    bool negative = header->kind == 'i' && bits > all / 2;
    return negative ? -(double)(all - bits + 1) : (double)bits;
}

static void convert_item(const ud_npy_header *header, unsigned char *item, char *to)
{
    size_t parts = header->kind == 'c' ? 2 : 1, width = header->item_bytes / parts;
    for (size_t part = 0; header->swapped && part < parts; part++)
        swap_bytes(item + part * width, width);
    if (header->kind == 'c' || header->kind == 'f') {
        memcpy(to, item, header->item_bytes);
    } else {
        double value = integer_value(header, item);
        memcpy(to, &value, sizeof value);
    }
}

/* Where the file's item `index` belongs in C order. */
static size_t place_of(const ud_npy_header *header, size_t index)
{
    if (!header->fortran_order) return index;
    size_t place = 0;
    for (int axis = 0; axis < header->array.rank; axis++) {
        size_t size = (size_t)header->array.shape[axis];
        place = place * size + index % size;
        index /= size;
    }
    return place;
}

static bool is_as_in_memory(const ud_npy_header *header)
{
    return !header->swapped && !header->fortran_order && strchr("fc", header->kind);
}

/* Returns how many items were there. */
static size_t read_items(FILE *stream, const ud_npy_header *header, size_t count)
{
    char *values = header->array.data;
    if (is_as_in_memory(header)) return fread(values, header->item_bytes, count, stream);

    unsigned char chunk[16384];
    size_t done = 0, width = ud_dtype_bytes(header->array.dtype);
    while (done < count) {
        size_t wanted = UD_MIN(count - done, sizeof chunk / header->item_bytes);
        size_t got = fread(chunk, header->item_bytes, wanted, stream);
        for (size_t i = 0; i < got; i++, done++)
            convert_item(header, chunk + i * header->item_bytes,
                         values + place_of(header, done) * width);
        if (got < wanted) break;
    }
    return done;
}

static undula_status cut_short(const undula_array *array, size_t found)
{
    return ud_fail(UNDULA_EINVAL, "it is cut short: its shape is %s, but it holds %zu values",
                   ud_shape_label(array).text, found);
}

static double count_of(const ud_npy_header *header)
{
    double count = 1;
    for (int axis = 0; axis < header->array.rank; axis++)
        count *= (double)header->array.shape[axis];
    return count;
}

/* Before allocating, so that a damaged shape costs nothing. */
static undula_status check_size(FILE *stream, const ud_npy_header *header)
{
    double count = count_of(header);
    struct stat about;
    if (fstat(fileno(stream), &about) == 0 && S_ISREG(about.st_mode)) {
        size_t found = (size_t)(about.st_size - ftello(stream)) / header->item_bytes;
        if ((double)found < count) return cut_short(&header->array, found);
    }
    return UNDULA_OK;
}

static undula_status check_memory(const ud_npy_header *header)
{
    double bytes = count_of(header) * (double)ud_dtype_bytes(header->array.dtype);
    if (bytes <= (double)ud_memory_available()) return UNDULA_OK;
    return ud_fail(UNDULA_ELIMIT, "it needs %s, which is more than the memory available",
                   ud_bytes_label(bytes).text);
}

static undula_status read_values(FILE *stream, ud_npy_header *header)
{
    UD_TRY(check_memory(header));
    UD_TRY(ud_array_allocate(&header->array));
    size_t count = ud_array_count(&header->array), found = read_items(stream, header, count);
    if (ferror(stream)) return ud_fail(UNDULA_EINVAL, "%s", strerror(errno));
    if (found < count) return cut_short(&header->array, found);
    if (getc(stream) == EOF) return UNDULA_OK;
    return ud_fail(UNDULA_EINVAL,
                   "more bytes follow its array of shape %s; save one array per file",
                   ud_shape_label(&header->array).text);
}

static undula_status name_file(undula_status status, const ud_npy_file *file)
{
    if (!status) return UNDULA_OK;
    return ud_fail(status, "cannot read %s: %s", ud_input_name(file->path), undula_last_error());
}

undula_status ud_npy_open(const char *path, ud_npy_file *file)
{
    *file = (ud_npy_file){.path = path};
    UD_TRY(ud_input_open(path, &file->stream));
    UD_TRY(name_file(ud_npy_read_header(file->stream, &file->header), file));
    return name_file(check_size(file->stream, &file->header), file);
}

undula_status ud_npy_load(ud_npy_file *file, undula_array *out)
{
    ud_npy_header header = file->header;
    undula_status status = read_values(file->stream, &header);
    if (status) undula_array_free(&header.array);
    *out = header.array;
    return name_file(status, file);
}

bool ud_npy_map(ud_npy_file *file, undula_array *view)
{
    const ud_npy_header *header = &file->header;
    off_t start = ftello(file->stream);
    size_t bytes = (size_t)start + ud_array_count(&header->array) * header->item_bytes;
    struct stat about;
    if (!is_as_in_memory(header) || start < 0 || (size_t)start % header->item_bytes ||
        fstat(fileno(file->stream), &about) != 0 || (size_t)about.st_size != bytes)
        return false;
    void *map = mmap(NULL, bytes, PROT_READ, MAP_SHARED, fileno(file->stream), 0);
    if (map == MAP_FAILED) return false;
    file->map = map;
    file->map_bytes = bytes;
    *view = header->array;
    view->data = (char *)map + start;
    return true;
}

void ud_npy_close(ud_npy_file *file)
{
    if (file->map) munmap(file->map, file->map_bytes);
    file->map = NULL;
    ud_input_close(file->stream);
    file->stream = NULL;
}

undula_status undula_array_read(const char *path, undula_array *out)
{
    if (!out) return ud_fail(UNDULA_EINVAL, "out must not be NULL");
    *out = (undula_array){0};
    ud_npy_file file;
    undula_status status = ud_npy_open(path, &file);
    if (!status) status = ud_npy_load(&file, out);
    ud_npy_close(&file);
    return status;
}

void ud_npy_write_header(FILE *stream, const undula_array *array)
{
    enum { PREFIX_BYTES = 10, ALIGNMENT = 64 };
    char dict[128 + UNDULA_MAX_RANK * 24];
    size_t item_bytes = ud_dtype_bytes(array->dtype);
    int length =
        ud_format(dict, sizeof dict, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': %s, }",
                  UD_NPY_BIG_ENDIAN_HOST ? '>' : '<', ud_dtype_is_complex(array->dtype) ? 'c' : 'f',
                  item_bytes, ud_shape_label(array).text);
    int padded = (PREFIX_BYTES + length + ALIGNMENT) / ALIGNMENT * ALIGNMENT - PREFIX_BYTES;
    fprintf(stream, UD_NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, padded % 256, padded / 256, padded - 1,
            dict);
}

void ud_npy_write(FILE *stream, const undula_array *array)
{
    ud_npy_write_header(stream, array);
    size_t count = ud_array_count(array);
    if (count) fwrite(array->data, ud_dtype_bytes(array->dtype), count, stream);
}

undula_status undula_array_write(const char *path, const undula_array *array)
{
    UD_TRY(ud_array_check(array, "array"));
    ud_output output;
    UD_TRY(ud_output_open(path, &output));
    ud_npy_write(output.stream, array);
    return ud_output_close(&output, UNDULA_OK);
}
