#include "io/format/order/writer.h"

#include "io/simd/pack.h"

varve_status order_writer_add(struct order_writer *writer, uint32_t value, varve_error *err)
{
    uint64_t count = writer->footer.count;
    if (writer->added++ < count)
        writer->footer.fingerprint = order_fingerprint_add(writer->footer.fingerprint, value);
    writer->waiting[writer->waiting_count++] = value;
    bool is_whole = writer->added == 2 * count;
    if (writer->waiting_count < ORDER_VALUES_AT_ONCE && writer->added != count && !is_whole)
        return VARVE_OK;
    pack_values(&writer->sink->buffer, writer->waiting, writer->waiting_count,
                bit_width(count - 1));
    writer->waiting_count = 0;
    if (is_whole)
        BUFFER_PUSH(&writer->sink->buffer, writer->footer);
    return sink_settle(writer->sink, err);
}
