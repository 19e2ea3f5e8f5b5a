/* libjpeg reports errors by longjmp, which must never cross a Rust frame. Each function here sets
 * the jump and returns a status instead. The Rust callbacks have always returned before libjpeg
 * can jump. Keep the types in step with mod.rs. */

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>
#include <jerror.h>

enum status { OK, CORRUPT, UNSUPPORTED, OUT_OF_MEMORY, PIXELS_LOST };

/* The first member of both codecs. */
struct errors {
    char message[JMSG_LENGTH_MAX]; /* the error, or else the first harmless warning */
    struct jpeg_error_mgr manager;
    jmp_buf jump;
    bool tolerant;        /* whether to go on when pixels are lost */
    bool lost;            /* whether some have been */
    uint32_t whole_scans; /* of a file that has several, those read to their end */
};

#define CATCH(codec)                                                                                                   \
    if (setjmp((codec)->errors.jump))                                                                                  \
    return status_of(&(codec)->errors)

static enum status status_of(const struct errors *errors) {
    int code = errors->manager.msg_code;
    if (code != JERR_OUT_OF_MEMORY && (errors->lost || errors->whole_scans))
        return PIXELS_LOST;
    switch (code) {
    case JERR_OUT_OF_MEMORY:
        return OUT_OF_MEMORY;
    case JERR_BAD_PRECISION:
    case JERR_CONVERSION_NOTIMPL:
    case JERR_FRACT_SAMPLE_NOTIMPL:
    case JERR_IMAGE_TOO_BIG:
    case JERR_NOTIMPL:
    case JERR_SOF_UNSUPPORTED:
        return UNSUPPORTED;
    default:
        return CORRUPT;
    }
}

static void on_error(j_common_ptr info) {
    struct errors *errors = info->client_data;
    errors->manager.format_message(info, errors->message);
    longjmp(errors->jump, 1);
}

static void on_loss(j_common_ptr info) {
    struct errors *errors = info->client_data;
    errors->lost = true;
    if (!errors->tolerant)
        on_error(info);
}

static void on_message(j_common_ptr info, int level) {
    struct errors *errors = info->client_data;
    if (level >= 0)
        return;
    switch (errors->manager.msg_code) {
    /* After these libjpeg would make pixels up. */
    case JWRN_ARITH_BAD_CODE:
    case JWRN_HIT_MARKER:
    case JWRN_HUFF_BAD_CODE:
    case JWRN_MUST_RESYNC:
        on_loss(info);
        break;
    default:
        if (!errors->message[0])
            errors->manager.format_message(info, errors->message);
    }
}

static void take_errors(struct errors *errors, j_common_ptr info) {
    info->err = jpeg_std_error(&errors->manager);
    info->client_data = errors;
    errors->manager.error_exit = on_error;
    errors->manager.emit_message = on_message;
}

const char *glovebox_jpeg_message(const struct errors *errors) { return errors->message; }

bool glovebox_jpeg_lost_pixels(const struct errors *errors) { return errors->lost; }

uint32_t glovebox_jpeg_whole_scans(const struct errors *errors) { return errors->whole_scans; }

/* ---- Decoding ---- */

/* Fills the buffer and returns how much of it; 0 at the end. */
typedef size_t read_fn(void *reader, uint8_t *buffer, size_t capacity);

enum samples { NATURAL, YCBCR_TO_RGB, AS_STORED };

struct request {
    uint64_t max_pixels;
    uint32_t eighths;
    enum samples samples;
    uint32_t last_scan; /* after which the file is taken to end, or 0 */
    bool tolerant;
};

struct shape {
    uint32_t width, height, components, precision;
};

struct decoder {
    struct errors errors;
    struct jpeg_decompress_struct info;
    struct jpeg_source_mgr source;
    struct jpeg_progress_mgr progress;
    read_fn *read;
    void *reader;
    uint32_t last_scan;
    int ran_out;
    uint8_t buffer[1 << 16];
};

static void no_source_work(j_decompress_ptr info) { (void)info; }

static boolean fill(j_decompress_ptr info) {
    static const uint8_t end_marker[] = {0xff, JPEG_EOI};
    struct decoder *decoder = info->client_data;
    size_t len = decoder->ran_out ? 0 : decoder->read(decoder->reader, decoder->buffer, sizeof decoder->buffer);
    if (!len) {
        /* Only the marker may be missing. If more is, decoding trips over this one. */
        decoder->ran_out = 1;
        WARNMS(info, JWRN_JPEG_EOF);
    }
    decoder->source.next_input_byte = len ? decoder->buffer : end_marker;
    decoder->source.bytes_in_buffer = len ? len : sizeof end_marker;
    return TRUE;
}

static void skip(j_decompress_ptr info, long count) {
    size_t left = count > 0 ? (size_t)count : 0;
    while (left > info->src->bytes_in_buffer) {
        left -= info->src->bytes_in_buffer;
        fill(info);
    }
    info->src->next_input_byte += left;
    info->src->bytes_in_buffer -= left;
}

/* libjpeg calls this before each step of reading a file of several scans. */
static void count_scans(j_common_ptr common) {
    j_decompress_ptr info = (j_decompress_ptr)common;
    struct decoder *decoder = info->client_data;
    if (info->input_iMCU_row < info->total_iMCU_rows)
        return;
    decoder->errors.whole_scans = info->input_scan_number;
    if (decoder->errors.whole_scans == decoder->last_scan) {
        decoder->errors.lost = true;
        decoder->ran_out = 1;
        decoder->source.bytes_in_buffer = 0;
        info->unread_marker = 0;
    }
}

/* A file of several scans can end cleanly between two of them, and arithmetic coding anywhere. */
static void require_all_scans(struct decoder *decoder) {
    j_decompress_ptr info = &decoder->info;
    int lacking = decoder->ran_out && info->arith_code;
    for (int component = 0; component < info->num_components; component++) {
        if (info->progressive_mode) {
            lacking |= info->coef_bits[component][0] < 0;
            for (int at = 0; at < DCTSIZE2; at++)
                lacking |= decoder->ran_out && info->coef_bits[component][at] != 0;
        } else if (info->min_DCT_scaled_size > 1 || info->output_width < info->image_width) { /* not lossless */
            lacking |= !info->comp_info[component].quant_table;
        }
    }
    if (lacking)
        on_loss((j_common_ptr)info);
}

struct decoder *glovebox_jpeg_decoder_new(read_fn *read, void *reader) {
    struct decoder *decoder = calloc(1, sizeof *decoder);
    if (decoder) {
        take_errors(&decoder->errors, (j_common_ptr)&decoder->info);
        decoder->source = (struct jpeg_source_mgr){
            NULL, 0, no_source_work, fill, skip, jpeg_resync_to_restart, no_source_work};
        decoder->read = read;
        decoder->reader = reader;
    }
    return decoder;
}

enum status glovebox_jpeg_decoder_start(struct decoder *decoder, const struct request *request, struct shape *shape) {
    j_decompress_ptr info = &decoder->info;
    CATCH(decoder);
    jpeg_create_decompress(info);
    info->src = &decoder->source;
    decoder->errors.tolerant = request->tolerant;
    decoder->last_scan = request->last_scan;
    decoder->progress.progress_monitor = count_scans;
    jpeg_read_header(info, TRUE);
    if ((uint64_t)info->image_width * info->image_height > request->max_pixels)
        ERREXIT(info, JERR_WIDTH_OVERFLOW);
    if (request->samples == AS_STORED) {
        info->jpeg_color_space = info->out_color_space = JCS_UNKNOWN;
    } else if (request->samples == YCBCR_TO_RGB && info->num_components == 3) {
        info->jpeg_color_space = JCS_YCbCr;
    }
    info->scale_num = request->eighths;
    info->scale_denom = 8;
    info->progress = &decoder->progress;
    jpeg_start_decompress(info);
    info->progress = NULL;
    require_all_scans(decoder);
    *shape = (struct shape){info->output_width, info->output_height, info->output_components, info->data_precision};
    return OK;
}

/* Samples of more than 8 bits take two bytes each. */
enum status glovebox_jpeg_decoder_read(struct decoder *decoder, uint8_t *rows, size_t row_bytes, size_t count) {
    j_decompress_ptr info = &decoder->info;
    CATCH(decoder);
    for (size_t done = 0; done < count; done++) {
        JSAMPROW row = rows + done * row_bytes;
        J12SAMPROW row12 = (J12SAMPROW)row;
        J16SAMPROW row16 = (J16SAMPROW)row;
        JDIMENSION read = info->data_precision <= 8    ? jpeg_read_scanlines(info, &row, 1)
                          : info->data_precision <= 12 ? jpeg12_read_scanlines(info, &row12, 1)
                                                       : jpeg16_read_scanlines(info, &row16, 1);
        if (!read)
            ERREXIT(info, JERR_INPUT_EOF);
    }
    if (decoder->ran_out && info->arith_code)
        on_loss((j_common_ptr)info);
    return OK;
}

void glovebox_jpeg_decoder_free(struct decoder *decoder) {
    jpeg_destroy_decompress(&decoder->info);
    free(decoder);
}

/* ---- Encoding ---- */

/* Returns whether the bytes were written. */
typedef bool write_fn(void *writer, const uint8_t *bytes, size_t len);

/* Adds a block's Huffman symbols to the counts. */
typedef void count_fn(const JCOEF *block, JCOEF last_mean, long *means, long *waves);

struct settings {
    uint32_t width, height, pixel_bytes, quality;
    uint16_t dpi; /* or 0 */
    bool in_planes, progressive, optimised, full_chroma;
    unsigned int steps[2][DCTSIZE2]; /* for brightness and for colour, at quality 50 */
};

struct encoder {
    struct errors errors;
    struct jpeg_compress_struct info;
    struct jpeg_destination_mgr destination;
    write_fn *write;
    void *writer;
    count_fn *count;
    JCOEF last_means[MAX_COMPS_IN_SCAN];
    long means[2][257], waves[2][257]; /* for brightness and for colour */
    uint8_t buffer[1 << 14];
};

/* These two are in headers that libjpeg does not install, so Cargo.toml names its exact release. */
struct jpeg_entropy_encoder {
    void (*start_pass)(void);
    boolean (*encode_mcu)(j_compress_ptr info, JBLOCKROW *unit);
    void (*encode_lossless)(void);
    void (*finish_pass)(j_compress_ptr info);
};
void jpeg_gen_optimal_table(j_compress_ptr info, JHUFF_TBL *table, long *counts);

static boolean count_unit(j_compress_ptr info, JBLOCKROW *unit) {
    struct encoder *encoder = info->client_data;
    for (int block = 0; block < info->blocks_in_MCU; block++) {
        int component = info->MCU_membership[block], table = component > 0;
        encoder->count(*unit[block], encoder->last_means[component], encoder->means[table], encoder->waves[table]);
        encoder->last_means[component] = (*unit[block])[0];
    }
    return TRUE;
}

static void fit_codes(j_compress_ptr info) {
    struct encoder *encoder = info->client_data;
    for (int table = 0; table < 2 && table < info->num_components; table++) {
        jpeg_gen_optimal_table(info, info->dc_huff_tbl_ptrs[table], encoder->means[table]);
        jpeg_gen_optimal_table(info, info->ac_huff_tbl_ptrs[table], encoder->waves[table]);
    }
}

static void rewind_buffer(j_compress_ptr info) {
    struct encoder *encoder = info->client_data;
    encoder->destination.next_output_byte = encoder->buffer;
    encoder->destination.free_in_buffer = sizeof encoder->buffer;
}

static boolean write_full(j_compress_ptr info) {
    struct encoder *encoder = info->client_data;
    if (!encoder->write(encoder->writer, encoder->buffer, sizeof encoder->buffer))
        ERREXIT(info, JERR_FILE_WRITE);
    rewind_buffer(info);
    return TRUE;
}

static void write_rest(j_compress_ptr info) {
    struct encoder *encoder = info->client_data;
    if (!encoder->write(encoder->writer, encoder->buffer, sizeof encoder->buffer - encoder->destination.free_in_buffer))
        ERREXIT(info, JERR_FILE_WRITE);
}

struct encoder *glovebox_jpeg_encoder_new(write_fn *write, void *writer, count_fn *count) {
    struct encoder *encoder = calloc(1, sizeof *encoder);
    if (encoder) {
        take_errors(&encoder->errors, (j_common_ptr)&encoder->info);
        encoder->destination = (struct jpeg_destination_mgr){NULL, 0, rewind_buffer, write_full, write_rest};
        encoder->write = write;
        encoder->writer = writer;
        encoder->count = count;
    }
    return encoder;
}

enum status glovebox_jpeg_encoder_start(struct encoder *encoder, const struct settings *settings,
                                        const uint8_t *exif, size_t exif_len, const uint8_t *profile,
                                        size_t profile_len) {
    j_compress_ptr info = &encoder->info;
    CATCH(encoder);
    jpeg_create_compress(info);
    info->dest = &encoder->destination;
    info->image_width = settings->width;
    info->image_height = settings->height;
    info->input_components = settings->in_planes ? 3 : settings->pixel_bytes;
    info->in_color_space = settings->in_planes          ? JCS_YCbCr
                           : settings->pixel_bytes == 1 ? JCS_GRAYSCALE
                           : settings->pixel_bytes == 3 ? JCS_RGB
                                                        : JCS_EXT_RGBX;
    jpeg_set_defaults(info);
    info->raw_data_in = settings->in_planes;
    for (int table = 0; table < 2; table++)
        jpeg_add_quant_table(info, table, settings->steps[table], jpeg_quality_scaling(settings->quality), TRUE);
    info->optimize_coding = settings->optimised;
    if (settings->full_chroma && !settings->in_planes)
        info->comp_info[0].h_samp_factor = info->comp_info[0].v_samp_factor = 1;
    if (settings->dpi) {
        info->density_unit = 1;
        info->X_density = info->Y_density = settings->dpi;
    }
    if (settings->progressive)
        jpeg_simple_progression(info);
    jpeg_start_compress(info, TRUE);
    /* For the first pass. libjpeg puts its own functions back for the second. */
    if (settings->optimised && !settings->progressive) {
        info->entropy->encode_mcu = count_unit;
        info->entropy->finish_pass = fit_codes;
    }
    if (exif_len)
        jpeg_write_marker(info, JPEG_APP0 + 1, exif, exif_len);
    if (profile_len)
        jpeg_write_icc_profile(info, profile, profile_len);
    return OK;
}

/* 16 lines of Y, then 8 of Cb and 8 of Cr at half the width. */
static void write_band(j_compress_ptr info, JSAMPROW band, size_t band_bytes) {
    size_t width = band_bytes / 24;
    JSAMPROW lines[32];
    for (size_t line = 0; line < 16; line++) {
        lines[line] = band + line * width;
        lines[16 + line] = band + 16 * width + line * width / 2;
    }
    jpeg_write_raw_data(info, (JSAMPARRAY[]){lines, lines + 16, lines + 24}, 16);
}

enum status glovebox_jpeg_encoder_write(struct encoder *encoder, const uint8_t *rows, size_t row_bytes, size_t count) {
    CATCH(encoder);
    for (size_t done = 0; done < count; done++) {
        JSAMPROW row = (JSAMPROW)rows + done * row_bytes;
        if (encoder->info.raw_data_in)
            write_band(&encoder->info, row, row_bytes);
        else
            jpeg_write_scanlines(&encoder->info, &row, 1);
    }
    return OK;
}

enum status glovebox_jpeg_encoder_finish(struct encoder *encoder) {
    CATCH(encoder);
    jpeg_finish_compress(&encoder->info);
    return OK;
}

void glovebox_jpeg_encoder_free(struct encoder *encoder) {
    jpeg_destroy_compress(&encoder->info);
    free(encoder);
}
