/* Requests and replies of the Open Inference Protocol, with binary tensors. */
#include "load.h"

#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const float tolerance = 1e-3f;

enum outcome count_failure(struct tally *tally, enum outcome outcome, size_t request, const char *format,
                           ...) {
    tally->counts[outcome]++;
    char *cause = tally->first_failure;
    if (*cause) return outcome;

    int used = snprintf(cause, CAUSE_BYTES, "request %zu: ", request);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause + used, CAUSE_BYTES - used, format, arguments);
    va_end(arguments);
    for (; *cause; cause++) /* it may quote bytes that JSON cannot hold */
        if (*cause < ' ' || *cause > '~') *cause = ' ';
    return outcome;
}

void write_head(struct load *load) {
    char json[256];
    size_t bytes = load->width * sizeof(float);
    size_t json_size = snprintf(json, sizeof json,
                                "{\"inputs\":[{\"name\":\"x\",\"shape\":[1,%zu],\"datatype\":\"FP32\","
                                "\"parameters\":{\"binary_data_size\":%zu}}],"
                                "\"outputs\":[{\"name\":\"y\",\"parameters\":{\"binary_data\":true}}]}",
                                load->width, bytes);
    load->head_size = snprintf(load->head, sizeof load->head,
                               "POST /v2/models/%s/infer HTTP/1.1\r\nHost: 127.0.0.1:%zu\r\n"
                               "Content-Type: application/octet-stream\r\nContent-Length: %zu\r\n"
                               "Inference-Header-Content-Length: %zu\r\n\r\n%s",
                               load->model, load->port, json_size + bytes, json_size, json);
}

static float *pool_row(const struct load *load, size_t request) {
    return load->pool + request % load->pool_rows * 2 * load->width;
}

size_t make_request(struct load *load, size_t request, float *tag, struct iovec parts[REQUEST_PARTS]) {
    *tag = (float)request;
    parts[0] = (struct iovec){load->head, load->head_size};
    parts[1] = (struct iovec){tag, sizeof *tag};
    parts[2] = (struct iovec){pool_row(load, request) + 1, (load->width - 1) * sizeof(float)};
    return load->head_size + load->width * sizeof(float);
}

/* The value on this header line if it has this name, which includes the colon. */
static const char *header_value(const char *line, const char *name) {
    size_t size = strlen(name);
    return strncasecmp(line, name, size) ? NULL : line + size + strspn(line + size, " \t");
}

static bool describes_output(const struct load *load, struct tally *tally, const char *text, size_t size) {
    if (size == 0 || size > sizeof tally->known_json) return false;
    if (size == tally->known_json_size && memcmp(text, tally->known_json, size) == 0) return true;

    const char *name = "", *type = "";
    json_int_t rows = 0, width = 0, bytes = 0;
    json_t *json = json_loadb(text, size, 0, NULL);
    bool right = json_unpack(json, "{s[{ss ss s[II!] s{sI}}!]}", "outputs", "name", &name, "datatype", &type,
                             "shape", &rows, &width, "parameters", "binary_data_size", &bytes) == 0 &&
                 strcmp(name, "y") == 0 && strcmp(type, "FP32") == 0 && rows == 1 &&
                 (size_t)width == load->width && (size_t)bytes == load->width * sizeof(float);
    json_decref(json);
    if (right) memcpy(tally->known_json, text, tally->known_json_size = size);
    return right;
}

static float element(const char *tensor, size_t index) {
    float value;
    memcpy(&value, tensor + index * sizeof value, sizeof value);
    return value;
}

static bool is_near(float value, float expected) {
    return fabsf(value - expected) <= tolerance * (1 + fabsf(expected));
}

static enum outcome judge_tensor(const struct load *load, struct tally *tally, size_t request,
                                 const char *tensor) {
    if (element(tensor, 0) != (float)request)
        return count_failure(tally, WRONG, request, "the answer is to request %.9g", element(tensor, 0));

    const float *expected = pool_row(load, request) + load->width;
    unsigned misses = 0; /* with no early exit, the loop is vectorised */
    for (size_t i = 1; i < load->width; i++) misses += !is_near(element(tensor, i), expected[i]);
    if (misses == 0) {
        tally->counts[RIGHT]++;
        return RIGHT;
    }
    size_t first = 1;
    while (is_near(element(tensor, first), expected[first])) first++;
    return count_failure(tally, WRONG, request, "y[%zu] is %g, not %g; %u wrong in all", first,
                         element(tensor, first), expected[first], misses);
}

bool read_head(const char *bytes, struct reply_head *head) {
    const char *head_end = strstr(bytes, "\r\n\r\n");
    if (!head_end) return false;

    *head = (struct reply_head){.body = head_end + strlen("\r\n\r\n"), .body_size = SIZE_MAX};
    for (const char *end = strstr(bytes, "\r\n"); end < head_end; end = strstr(end + 2, "\r\n")) {
        const char *value;
        if ((value = header_value(end + 2, "content-length:")))
            head->body_size = strtoul(value, NULL, 10);
        else if ((value = header_value(end + 2, "inference-header-content-length:")))
            head->json_size = strtoul(value, NULL, 10);
        else if ((value = header_value(end + 2, "connection:")))
            head->closing = strncasecmp(value, "close", strlen("close")) == 0;
    }
    return true;
}

enum outcome judge_reply(const struct load *load, struct tally *tally, size_t request, const char *bytes,
                         size_t size, bool *closing) {
    struct reply_head head;
    if (!read_head(bytes, &head)) return INCOMPLETE;

    size_t received = size - (head.body - bytes);
    if (head.body_size == SIZE_MAX || received > head.body_size) {
        *closing = true;
        return count_failure(tally, WRONG, request, "Content-Length is missing or too small: %s", bytes);
    }
    if (received < head.body_size) return INCOMPLETE;

    *closing = head.closing;
    if (strncmp(bytes, "HTTP/1.1 200", strlen("HTTP/1.1 200")) != 0)
        return count_failure(tally, REFUSED, request, "%.*s: %s", (int)strcspn(bytes, "\r"), bytes,
                             head.body);
    if (head.json_size + load->width * sizeof(float) != head.body_size ||
        !describes_output(load, tally, head.body, head.json_size))
        return count_failure(tally, WRONG, request, "the body is not one binary row of y: %s", head.body);
    return judge_tensor(load, tally, request, head.body + head.json_size);
}
