#include "routes.h"

#include "infer_reply.h"
#include "metrics.h"

#include <weir/version.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The target's path, decoded and without its query or a last slash. Its terminator may take the place of the
 * space after the target. */
static const char *decode_path(http_request *request) {
    char *path = request->base + request->target.at;
    path[request->target.length] = '\0';
    const char *from = path, *scheme_end = *path == '/' ? NULL : strstr(path, "://");
    if (scheme_end) from = scheme_end + 3 + strcspn(scheme_end + 3, "/?");
    char *to = path;
    while (*from && *from != '?') {
        bool escaped = *from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
        long byte = escaped ? strtol((char[]){from[1], from[2], '\0'}, NULL, 16) : 0;
        *to++ = (char)(byte ? byte : *from);
        from += byte ? 3 : 1;
    }
    if (to > path + 1 && to[-1] == '/') to--;
    *to = '\0';
    return path;
}

/* What follows these whole segments at the start of a path, or NULL. */
static const char *skip_segments(const char *path, const char *segments) {
    size_t length = strlen(segments);
    bool matches = strncmp(path, segments, length) == 0 && (path[length] == '/' || !path[length]);
    return matches ? path + length : NULL;
}

static bool path_is(const char *path, const char *expected) {
    return strcmp(path, expected) == 0;
}

/* If the request has another method, this sets a 405 reply and returns false. HEAD counts as GET. */
static bool check_method(llhttp_method_t method, const http_request *request, http_reply *reply) {
    int given = request->parser.method;
    if ((given == HTTP_HEAD ? HTTP_GET : given) == (int)method) return true;
    http_reply_error(reply, 405, "this path takes %s", llhttp_method_name(method));
    reply->fields.allow = method == HTTP_GET ? "GET, HEAD" : "POST";
    return false;
}

static void answer_readiness(service *shared, const char *name, http_reply *reply) {
    bool ready = service_is_ready(shared);
    http_reply_json(reply, ready ? 200 : 503, json_pack("{ss* sb}", "name", name, "ready", ready));
}

static bool answer_for_model(service *shared, runner *runners, const char *path, const http_request *request,
                             inference *work) {
    http_reply *reply = work->reply;
    runner *found = NULL;
    const char *rest = NULL;
    for (runner *each = runners; each < runners + shared->model_count; each++) {
        const char *after = skip_segments(path, each->model->name);
        if (!after || (rest && after < rest)) continue; /* a name may have slashes: the longest wins */
        found = each;
        rest = after;
    }
    if (!found) {
        http_reply_error(reply, 404, "there is no model \"%.*s\"", (int)strcspn(path, "/"), path);
        return true;
    }
    const char *name = found->model->name;
    if (skip_segments(rest, "/versions")) rest = skip_segments(rest, "/versions/" MODEL_VERSION);

    if (!rest) {
        http_reply_error(reply, 404, "model \"%s\" has only version " MODEL_VERSION, name);
    } else if (path_is(rest, "/infer")) {
        if (check_method(HTTP_POST, request, reply)) return inference_start(work, found, request);
    } else if (path_is(rest, "/ready")) {
        if (check_method(HTTP_GET, request, reply)) answer_readiness(shared, name, reply);
    } else if (path_is(rest, "")) {
        if (check_method(HTTP_GET, request, reply)) http_reply_json(reply, 200, model_metadata(found->model));
    } else {
        http_reply_error(reply, 404, "a model has /infer and /ready, but not %s", rest);
    }
    return true;
}

static void answer_server(service *shared, http_reply *reply) {
    (void)shared;
    http_reply_json(reply, 200,
                    json_pack("{ss ss s[s]}", "name", "weir-serve", "version", weir_version(), "extensions",
                              "binary_tensor_data"));
}

static void answer_live(service *shared, http_reply *reply) {
    (void)shared;
    http_reply_json(reply, 200, json_pack("{sb}", "live", true));
}

static void answer_ready(service *shared, http_reply *reply) {
    answer_readiness(shared, NULL, reply);
}

static void answer_metrics(service *shared, http_reply *reply) {
    bytes_clear(&reply->text);
    metrics_write(&reply->text, shared);
    http_reply_text(reply, 200, METRICS_TYPE, &reply->text);
}

bool routes_answer(service *shared, runner *runners, http_request *request, inference *work) {
    static const struct {
        const char *path;
        void (*answer)(service *shared, http_reply *reply);
    } pages[] = {{"/v2", answer_server},
                 {"/v2/health/live", answer_live},
                 {"/v2/health/ready", answer_ready},
                 {"/metrics", answer_metrics}};

    const char *path = decode_path(request), *model_path = skip_segments(path, "/v2/models");
    if (model_path && *model_path) return answer_for_model(shared, runners, model_path + 1, request, work);
    for (size_t i = 0; i < sizeof pages / sizeof *pages; i++) {
        if (!path_is(path, pages[i].path)) continue;
        if (check_method(HTTP_GET, request, work->reply)) pages[i].answer(shared, work->reply);
        return true;
    }
    http_reply_error(work->reply, 404, "there is nothing at %s", path);
    return true;
}
