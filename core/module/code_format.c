/* Tells the formats apart. The driver is given no size for a binary and trusts its headers, as dlopen does,
 * so what they point to must lie within the bytes. */
#include "core/module/code.h"

#include "core/base/error.h"

#include <ar.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum { FATBIN_PTX = 1, FATBIN_CUBIN = 2, FATBIN_LTO_IR = 8 };

typedef struct {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t body_bytes;
} fatbin_header;

typedef struct {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t body_bytes;
} fatbin_entry;

typedef struct {
    uint8_t format, name;
    uint16_t value; /* or the size of a value that follows */
} cubin_attribute;

static bool holds(const weir__code *code, uint64_t offset, uint64_t bytes) {
    return offset <= code->bytes && bytes <= code->bytes - offset;
}

static bool fetch(const weir__code *code, uint64_t offset, void *to, size_t bytes) {
    if (!holds(code, offset, bytes)) return false;
    memcpy(to, code->data + offset, bytes);
    return true;
}

static bool has_magic(const weir__code *code, const char *magic) {
    return strncmp(code->data, magic, strlen(magic)) == 0;
}

static bool fetch_section(const weir__code *code, const Elf64_Ehdr *header, uint64_t index,
                          Elf64_Shdr *section) {
    return fetch(code, header->e_shoff + index * sizeof *section, section, sizeof *section);
}

/* A count too large for the header stands in the first section. */
static uint64_t section_count(const weir__code *code, const Elf64_Ehdr *header) {
    Elf64_Shdr first;
    if (header->e_shnum || !header->e_shoff || !fetch_section(code, header, 0, &first))
        return header->e_shnum;
    return first.sh_size;
}

static bool sections_are_whole(const weir__code *code, const Elf64_Ehdr *header) {
    if (!header->e_shoff) return !header->e_shnum;
    Elf64_Shdr section;
    if (header->e_shentsize != sizeof section || !fetch_section(code, header, 0, &section)) return false;
    for (uint64_t i = 1, count = section_count(code, header); i < count; i++) {
        if (!fetch_section(code, header, i, &section)) return false;
        /* Several of NVIDIA's own types take no room in the file either. */
        bool stored = section.sh_type != SHT_NOBITS && section.sh_type <= SHT_LOPROC;
        if (stored && !holds(code, section.sh_offset, section.sh_size)) return false;
    }
    return true;
}

static bool segments_are_whole(const weir__code *code, const Elf64_Ehdr *header) {
    for (uint64_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        if (header->e_phentsize != sizeof segment ||
            !fetch(code, header->e_phoff + i * sizeof segment, &segment, sizeof segment) ||
            !holds(code, segment.p_offset, segment.p_filesz))
            return false;
    }
    return true;
}

static bool has_new_flags(const Elf64_Ehdr *header) {
    enum { FIRST_ABI_WITH_NEW_FLAGS = 8 };
    return header->e_ident[EI_ABIVERSION] >= FIRST_ABI_WITH_NEW_FLAGS;
}

static uint32_t cubin_capability(const Elf64_Ehdr *header) {
    return (has_new_flags(header) ? header->e_flags >> 8 : header->e_flags) & 0xff;
}

static bool attributes_say_exact(const weir__code *code, const Elf64_Shdr *section) {
    enum { FORMAT_SIZED = 4, ATTRIBUTE_EXACT_TARGET = 9 };
    if (!holds(code, section->sh_offset, section->sh_size)) return false;
    cubin_attribute attribute;
    for (uint64_t at = 0; at < section->sh_size; at += sizeof attribute) {
        if (!fetch(code, section->sh_offset + at, &attribute, sizeof attribute)) return false;
        if (attribute.name == ATTRIBUTE_EXACT_TARGET) return attribute.value != 0;
        if (attribute.format == FORMAT_SIZED) at += attribute.value;
    }
    return false;
}

/* Whether it is for a target such as sm_120a. CUDA 12 says so in a flag, and CUDA 13 in a section. */
static bool cubin_is_exact(const weir__code *code, const Elf64_Ehdr *header) {
    enum { OLD_EXACT_FLAG = 0x800, NEW_EXACT_FLAG = 0x8, SECTION_COMPAT = SHT_LOPROC + 0x86 };
    if (header->e_flags & (has_new_flags(header) ? NEW_EXACT_FLAG : OLD_EXACT_FLAG)) return true;
    Elf64_Shdr section;
    uint64_t count = section_count(code, header);
    for (uint64_t i = 1; i < count && fetch_section(code, header, i, &section); i++)
        if (section.sh_type == SECTION_COMPAT) return attributes_say_exact(code, &section);
    return false;
}

static bool read_elf(weir__code *code) {
    Elf64_Ehdr header;
    code->kind = WEIR__CODE_CUBIN;
    if (!fetch(code, 0, &header, sizeof header)) return false;
    code->unlinked = header.e_type == ET_REL;
    if (header.e_machine == EM_CUDA)
        code->target = (weir__architecture){cubin_capability(&header), cubin_is_exact(code, &header)};
    else
        code->kind = code->unlinked ? WEIR__CODE_OBJECT : WEIR__CODE_LOADABLE;
    return header.e_ident[EI_CLASS] == ELFCLASS64 && sections_are_whole(code, &header) &&
           segments_are_whole(code, &header);
}

static bool read_fatbin(weir__code *code) {
    fatbin_header header;
    code->kind = WEIR__CODE_FATBIN;
    if (!fetch(code, 0, &header, sizeof header) || header.header_bytes < sizeof header ||
        !holds(code, header.header_bytes, header.body_bytes))
        return false;
    bool has_lto_ir = false, has_plain_code = false;
    for (uint64_t at = header.header_bytes, end = at + header.body_bytes; at < end;) {
        fatbin_entry entry;
        if (!fetch(code, at, &entry, sizeof entry) || entry.header_bytes < sizeof entry ||
            !holds(code, at + entry.header_bytes, entry.body_bytes))
            return false;
        has_lto_ir |= entry.kind == FATBIN_LTO_IR;
        has_plain_code |= entry.kind == FATBIN_PTX || entry.kind == FATBIN_CUBIN;
        at += entry.header_bytes + entry.body_bytes;
    }
    code->lto = has_lto_ir && !has_plain_code;
    code->unlinked = code->lto;
    return true;
}

static bool read_archive(weir__code *code) {
    code->kind = WEIR__CODE_ARCHIVE;
    code->unlinked = true;
    for (uint64_t at = SARMAG; at < code->bytes;) {
        struct ar_hdr member;
        if (!fetch(code, at, &member, sizeof member)) return false;
        member.ar_fmag[0] = '\0'; /* ends the size before it */
        uint64_t bytes = strtoull((const char *)&member + offsetof(struct ar_hdr, ar_size), NULL, 10);
        if (!holds(code, at + sizeof member, bytes)) return false;
        at += sizeof member + bytes + bytes % 2;
    }
    return true;
}

const char *weir__code_kind_name(weir__code_kind kind) {
    static const char *const names[] = {[WEIR__CODE_PTX] = "PTX",
                                        [WEIR__CODE_CUBIN] = "a cubin",
                                        [WEIR__CODE_FATBIN] = "a fatbin",
                                        [WEIR__CODE_LTO_IR] = "LTO-IR",
                                        [WEIR__CODE_OBJECT] = "an object file",
                                        [WEIR__CODE_ARCHIVE] = "an archive",
                                        [WEIR__CODE_LOADABLE] = "a loadable module"};
    return names[kind];
}

weir_status weir__code_identify(weir__code *code, weir_error *error) {
    bool whole = true;
    if (has_magic(code, ELFMAG)) {
        whole = read_elf(code);
    } else if (has_magic(code, "\x50\xED\x55\xBA")) {
        whole = read_fatbin(code);
    } else if (has_magic(code, ARMAG)) {
        whole = read_archive(code);
    } else if (has_magic(code, "\xED\x43\x4E\x7F") || has_magic(code, "BC\xC0\xDE")) {
        code->kind = WEIR__CODE_LTO_IR; /* it states no size, but nvJitLink is given one */
        code->lto = true;
        code->unlinked = true;
    } else if (weir__code_clean_ptx(code)) {
        code->kind = WEIR__CODE_PTX;
    } else {
        return WEIR__INVALID(
            error,
            "it is not PTX (which starts with .version), a cubin, a fatbin, LTO-IR or a loadable module");
    }
    if (whole) return WEIR_OK;
    return WEIR__INVALID(error, "it is %s that is truncated or damaged: its headers do not fit its %zu bytes",
                         weir__code_kind_name(code->kind), code->bytes);
}
