#include "routes.h"

#include "metadata.h"
#include "metrics.h"
#include "model_path.h"

#include <weir/version.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MODELS_PATH "/v2/models/"

/* The path, decoded and without its query. Its terminator may take the place of the space after it. */
static const char *decode_path(http_request *request) {
    char *path = request->base + request->path.at;
    path[request->path.length] = '\0';
    char *to = path + strcspn(path, "%?");
    for (const char *from = to; *from && *from != '?';) {
        bool escaped = *from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
        long byte = escaped ? strtol((char[]){from[1], from[2], '\0'}, NULL, 16) : 0;
        *to++ = (char)(byte ? byte : *from);
        from += byte ? 3 : 1;
    }
    *to = '\0';
    return path;
}

/* HEAD counts as GET. */
static bool has_method(const http_request *request, llhttp_method_t method) {
    int given = request->parser.method;
    return (given == HTTP_HEAD ? HTTP_GET : given) == (int)method;
}

static void refuse_method(llhttp_method_t expected, http_reply *reply) {
    http_reply_error(reply, 405, "this path takes %s", llhttp_method_name(expected));
    reply->fields.allow = expected == HTTP_GET ? "GET, HEAD" : "POST";
}

static void answer_readiness(service *shared, const char *name, http_reply *reply) {
    bool ready = service_is_ready(shared);
    http_reply_json(reply, ready ? 200 : 503, json_pack("{ss* sb}", "name", name, "ready", ready));
}

void routes_turn_away(service *shared, http_reply *reply) {
    shared->refused_connections++;
    http_reply_error(reply, 503, "the server has too many connections");
}

typedef enum { NO_FIT, FITS_NAME, FITS_PATH, FITS_METHOD } fit;

typedef struct {
    model *model;
    model_page page;
    fit fit;
} model_match;

static llhttp_method_t method_of(model_page page) {
    return page == MODEL_INFER ? HTTP_POST : HTTP_GET;
}

static fit fit_of(model_page page, const http_request *request) {
    if (page == OTHER_MODEL) return NO_FIT;
    if (page == OTHER_VERSION || page == OTHER_PAGE) return FITS_NAME;
    return has_method(request, method_of(page)) ? FITS_METHOD : FITS_PATH;
}

/* Of the models that fit best, the one with the longest name. */
static model_match find_model(const service *shared, const char *path, const http_request *request) {
    model_match best = {0};
    for (model *each = shared->models; each < shared->models + shared->model_count; each++) {
        model_page page = model_path_page(each->name, each->version, path);
        fit how = fit_of(page, request);
        if (how == NO_FIT || how < best.fit) continue;
        if (!best.model || how > best.fit || strlen(each->name) > strlen(best.model->name))
            best = (model_match){each, page, how};
    }
    return best;
}

static const model *answer_for_model(service *shared, model_match found, const char *path, bool is_over_limit,
                                     http_reply *reply) {
    if (is_over_limit && found.page != MODEL_READY)
        routes_turn_away(shared, reply);
    else if (!found.model)
        http_reply_error(reply, 404, "there is no model \"%.*s\"", (int)strcspn(path, "/"), path);
    else if (found.page == OTHER_VERSION)
        http_reply_error(reply, 404, "model \"%s\" has only version %zu", found.model->name,
                         atomic_load(&found.model->version));
    else if (found.page == OTHER_PAGE)
        http_reply_error(reply, 404, "a model has /infer, /ready, /config and /stats, but not %s",
                         path + strlen(found.model->name));
    else if (found.fit != FITS_METHOD)
        refuse_method(method_of(found.page), reply);
    else if (found.page == MODEL_READY)
        answer_readiness(shared, found.model->name, reply);
    else if (found.page == MODEL_METADATA)
        http_reply_json(reply, 200, metadata_of_model(found.model));
    else if (found.page == MODEL_CONFIG)
        http_reply_json(reply, 200, metadata_config(found.model));
    else if (found.page == MODEL_STATISTICS)
        http_reply_json(reply, 200, metadata_statistics(shared, found.model));
    else
        return found.model;
    return NULL;
}

static void answer_server(service *shared, http_reply *reply) {
    (void)shared;
    http_reply_json(reply, 200,
                    json_pack("{ss ss s[sss]}", "name", "weir-serve", "version", weir_version(), "extensions",
                              "binary_tensor_data", "model_configuration", "statistics"));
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

static void answer_models(service *shared, http_reply *reply) {
    http_reply_json(reply, 200, metadata_model_names(shared));
}

static void answer_statistics(service *shared, http_reply *reply) {
    http_reply_json(reply, 200, metadata_statistics(shared, NULL));
}

static void answer_index(service *shared, http_reply *reply) {
    http_reply_json(reply, 200, metadata_repository_index(shared));
}

typedef struct {
    const char *path;
    void (*answer)(service *shared, http_reply *reply);
    llhttp_method_t method;
    bool is_probe;
} server_page;

static const server_page *find_page(const char *path) {
    static const server_page pages[] = {{"/v2", answer_server, HTTP_GET, false},
                                        {"/v2/health/live", answer_live, HTTP_GET, true},
                                        {"/v2/health/ready", answer_ready, HTTP_GET, true},
                                        {"/v2/models", answer_models, HTTP_GET, false},
                                        {"/v2/models/stats", answer_statistics, HTTP_GET, false},
                                        {"/v2/repository/index", answer_index, HTTP_POST, false},
                                        {"/metrics", answer_metrics, HTTP_GET, true}};
    for (size_t i = 0; i < sizeof pages / sizeof *pages; i++)
        if (path_is(path, pages[i].path)) return &pages[i];
    return NULL;
}

const model *routes_answer(service *shared, http_request *request, bool is_over_limit, http_reply *reply) {
    const char *path = decode_path(request);
    bool is_for_model = strncmp(path, MODELS_PATH, strlen(MODELS_PATH)) == 0;
    model_match found =
        is_for_model ? find_model(shared, path + strlen(MODELS_PATH), request) : (model_match){0};
    const server_page *page = found.model ? NULL : find_page(path);
    if (is_for_model && !page)
        return answer_for_model(shared, found, path + strlen(MODELS_PATH), is_over_limit, reply);

    if (is_over_limit && !(page && page->is_probe))
        routes_turn_away(shared, reply);
    else if (!page)
        http_reply_error(reply, 404, "there is nothing at %s", path);
    else if (!has_method(request, page->method))
        refuse_method(page->method, reply);
    else
        page->answer(shared, reply);
    return NULL;
}
