#include "tools/input/decompress.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

/* Added to the window's bits, it makes zlib expect a gzip header. */
#define GZIP_WRAPPER 16

struct decompressor {
    /* NULL for gzip. */
    ZSTD_DStream *zstd;
    z_stream gzip;
    bool has_more;
    bool is_whole;
};

DEFINE_AUTO(decompressor, decompressor_free)

static const struct signature {
    const char *magic;
    bool is_zstd;
} signatures[] = {
    {"\x1F\x8B", false},
    {"\x28\xB5\x2F\xFD", true},
    /* A skippable frame, which pzstd writes first. */
    {"\x50\x2A\x4D\x18", true},
};

bool may_begin_archive(struct bytes start)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        struct bytes magic = bytes_of(signatures[i].magic);
        if (start.size < magic.size && bytes_start_with(magic, start))
            return true;
    }
    return false;
}

static const struct signature *find_signature(struct bytes start)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (bytes_start_with(start, bytes_of(signatures[i].magic)))
            return &signatures[i];
    return NULL;
}

varve_status decompressor_new(struct bytes start, struct decompressor **decompressor,
                              varve_error *err)
{
    const struct signature *signature = find_signature(start);
    if (!signature)
        return VARVE_OK;
    AUTO(decompressor) *made = calloc(1, sizeof *made);
    if (!made)
        return fail_memory(err);
    if (signature->is_zstd)
        made->zstd = ZSTD_createDStream();
    if (signature->is_zstd ? !made->zstd
                           : inflateInit2(&made->gzip, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
        return fail_memory(err);
    *decompressor = TAKE(made);
    return VARVE_OK;
}

void decompressor_free(struct decompressor *decompressor)
{
    if (!decompressor)
        return;
    if (decompressor->zstd)
        ZSTD_freeDStream(decompressor->zstd);
    else
        inflateEnd(&decompressor->gzip);
    free(decompressor);
}

/* Each gives NULL, or what is wrong. */
static const char *step_zstd(struct decompressor *decompressor, ZSTD_inBuffer *in,
                             ZSTD_outBuffer *out)
{
    size_t result = ZSTD_decompressStream(decompressor->zstd, out, in);
    decompressor->is_whole = result == 0;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static const char *step_gzip(struct decompressor *decompressor, ZSTD_inBuffer *in,
                             ZSTD_outBuffer *out)
{
    z_stream *gzip = &decompressor->gzip;
    if (decompressor->is_whole)
        inflateReset(gzip);
    gzip->next_in = in->src;
    gzip->avail_in = (uInt)in->size;
    gzip->next_out = out->dst;
    gzip->avail_out = (uInt)out->size;
    int result = inflate(gzip, Z_NO_FLUSH);
    in->pos = in->size - gzip->avail_in;
    out->pos = out->size - gzip->avail_out;
    decompressor->is_whole = result == Z_STREAM_END;
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
        return NULL;
    return gzip->msg ? gzip->msg : zError(result);
}

varve_status decompress(struct decompressor *decompressor, struct bytes *in, struct buffer *out,
                        size_t most_bytes, varve_error *err)
{
    ZSTD_inBuffer from = {in->data, in->size, 0};
    ZSTD_outBuffer to = {buffer_reserve(out, most_bytes), most_bytes, 0};
    if (!to.dst)
        return fail_memory(err);
    const char *problem = (decompressor->zstd ? step_zstd : step_gzip)(decompressor, &from, &to);
    *in = bytes_from(*in, from.pos);
    out->size += to.pos;
    decompressor->has_more = to.pos == to.size && !decompressor->is_whole;
    if (!problem)
        return VARVE_OK;
    return fail(err, VARVE_INVALID, "the archive is damaged (%s); fetch or make it again", problem);
}

bool decompressor_has_more(const struct decompressor *decompressor)
{
    return decompressor->has_more;
}

bool decompressor_is_whole(const struct decompressor *decompressor)
{
    return decompressor->is_whole;
}
