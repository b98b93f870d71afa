/* Requests and replies of the Open Inference Protocol, with binary tensors. */
#include "load.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

size_t write_head(const struct load *load, char head[HEAD_BYTES], size_t json_size, size_t binary_size) {
    return snprintf(head, HEAD_BYTES,
                    "POST /v2/models/%s/infer HTTP/1.1\r\nHost: 127.0.0.1:%zu\r\n"
                    "Content-Type: application/octet-stream\r\nContent-Length: %zu\r\n"
                    "Inference-Header-Content-Length: %zu\r\n\r\n",
                    load->model, load->port, json_size + binary_size, json_size);
}

/* The value on this header line if it has this name, which includes the colon. */
static const char *header_value(const char *line, const char *name) {
    size_t size = strlen(name);
    return strncasecmp(line, name, size) ? NULL : line + size + strspn(line + size, " \t");
}

bool has_output(const struct reply_head *reply, const uint32_t *shape, size_t rank) {
    if (reply->json_size > reply->body_size) return false;
    const char *name = "", *type = "";
    json_int_t stated = 0;
    json_t *json = json_loadb(reply->body, reply->json_size, 0, NULL), *sizes = NULL;
    bool right = json_unpack(json, "{s[{ss ss so s{sI}}!]}", "outputs", "name", &name, "datatype", &type,
                             "shape", &sizes, "parameters", "binary_data_size", &stated) == 0 &&
                 strcmp(name, "y") == 0 && strcmp(type, "FP32") == 0 && json_array_size(sizes) == rank;
    size_t bytes = sizeof(float);
    for (size_t axis = 0; axis < rank; axis++) {
        if (json_integer_value(json_array_get(sizes, axis)) != shape[axis]) right = false;
        bytes *= shape[axis];
    }
    json_decref(json);
    return right && (size_t)stated == bytes && reply->json_size + bytes == reply->body_size;
}

bool read_head(const char *bytes, struct reply_head *head) {
    const char *head_end = strstr(bytes, "\r\n\r\n");
    if (!head_end) return false;

    *head = (struct reply_head){.body = head_end + strlen("\r\n\r\n"), .body_size = SIZE_MAX};
    if (strncmp(bytes, "HTTP/1.1 ", strlen("HTTP/1.1 ")) == 0)
        head->status = (int)strtol(bytes + strlen("HTTP/1.1 "), NULL, 10);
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
    if (head.status != load->workload->wanted_status(request))
        return count_failure(tally, head.status == 200 ? WRONG : REFUSED, request, "%.*s: %s",
                             (int)strcspn(bytes, "\r"), bytes, head.body);
    enum outcome outcome = head.status == 200 ? load->workload->judge(load, tally, request, &head) : RIGHT;
    if (outcome == RIGHT) tally->counts[RIGHT]++;
    return outcome;
}
