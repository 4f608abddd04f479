/* Java's strings: decoded from UTF-8, held as UTF-16. */
#include "sim/zookeeper/java.h"

#include "sim/zookeeper/wire.h"

enum { HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00, REPLACEMENT_CHARACTER = 0xFFFD, FIRST_PAIR = 0x10000 };

/* One replacement stands for as many bytes as could have begun a character. */
uint32_t zk_java_decode_character(struct bytes *text) {
    const unsigned char *at = (const unsigned char *)text->data;
    size_t wanted = at[0] < 0xC2 || at[0] > 0xF4 ? 1 : at[0] < 0xE0 ? 2 : at[0] < 0xF0 ? 3 : 4, size = 1;
    uint32_t least = at[0] == 0xE0 ? 0xA0 : at[0] == 0xF0 ? 0x90 : 0x80, most = at[0] == 0xF4 ? 0x8F : 0xBF;
    uint32_t character = wanted == 1 ? at[0] : at[0] & 0x7FU >> wanted;
    for (; size < wanted && size < text->size && at[size] >= least && at[size] <= most; size++) {
        character = character << 6 | (at[size] & 0x3FU);
        least = 0x80;
        most = 0xBF;
    }
    *text = (struct bytes){text->data + size, text->size - size};
    bool is_bad = size < wanted || (wanted == 1 && character >= 0x80) || (character & ~0x7FFU) == HIGH_SURROGATE;
    return is_bad ? REPLACEMENT_CHARACTER : character;
}

/* Returns how many UTF-16 units the next character has. */
static int take_units(struct bytes *text, uint32_t units[2]) {
    uint32_t character = zk_java_take_character(text);
    units[0] = character < FIRST_PAIR ? character : HIGH_SURROGATE | (character - FIRST_PAIR) >> 10;
    units[1] = LOW_SURROGATE | (character & 0x3FF);
    return character < FIRST_PAIR ? 1 : 2;
}

static void write_unit(struct buffer *out, uint32_t unit) {
    static const uint32_t leads[] = {0, 0xC0, 0xE0};
    int following = unit < 0x80 ? 0 : unit < 0x800 ? 1 : 2;
    char *at = buffer_extend(out, (size_t)following + 1);
    *at = (char)(leads[following] | unit >> 6 * following);
    while (following-- > 0) *++at = (char)(0x80 | (unit >> 6 * following & 0x3F));
}

void zk_java_write_text(struct buffer *out, struct bytes text) {
    size_t length_at = out->size, plain = 0;
    while (plain < text.size && (unsigned char)text.data[plain] < 0x80) plain++;
    wire_write_bytes(out, (struct bytes){text.data, plain});
    if (plain == text.size) return;
    for (text = (struct bytes){text.data + plain, text.size - plain}; text.size > 0;) {
        uint32_t units[2];
        for (int i = 0, count = take_units(&text, units); i < count; i++) write_unit(out, units[i]);
    }
    wire_patch_int(out, length_at, (int32_t)(out->size - length_at - sizeof(int32_t)));
}

uint32_t zk_java_hash(struct bytes text) {
    uint32_t hash = 0, units[2];
    while (text.size > 0)
        for (int i = 0, count = take_units(&text, units); i < count; i++) hash = hash * 31 + units[i];
    return hash;
}
