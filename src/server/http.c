/* CivetWeb is loaded when first needed, so that no other command pays for it. */
#include "server/http.h"

#include <civetweb.h>
#include <dlfcn.h>
#include <sys/random.h>

#include "base/text.h"
#include "viewer/gzip.h"

#define LONGEST_QUESTION MIB

#define CIVETWEB_FUNCTIONS(X)                                                                      \
    X(init_library)                                                                                \
    X(start) X(get_server_ports) X(get_request_info) X(get_header) X(get_var) X(read) X(write)

static struct {
#define DECLARE(name) typeof(&mg_##name) name;
    CIVETWEB_FUNCTIONS(DECLARE)
} civetweb;

static struct error *load_civetweb(void)
{
    void *library = dlopen(CIVETWEB_LIBRARY, RTLD_NOW);
#define LOOK_UP(name) &&(civetweb.name = (typeof(civetweb.name))dlsym(library, "mg_" #name))
    if (!(library CIVETWEB_FUNCTIONS(LOOK_UP)))
        return error_new("cannot load the web server: %s\n"
                         "Keep " CIVETWEB_LIBRARY " beside dwell, or in ../lib/dwell.",
                         dlerror());
    civetweb.init_library(0);
    return nullptr;
}

static int respond(struct mg_connection *connection, int status, const char *type,
                   struct bytes body)
{
    AUTO_BUFFER struct buffer packed = {}, out = {};
    bool takes_gzip = strstr(civetweb.get_header(connection, "Accept-Encoding") ?: "", "gzip");
    if (takes_gzip)
        body = gzip(&packed, body);
    buffer_format(&out,
                  "HTTP/1.1 %d %s\r\nContent-Type: %s; charset=utf-8\r\nContent-Length: %zu\r\n%s"
                  "Cache-Control: no-store\r\nReferrer-Policy: same-origin\r\n"
                  "X-Content-Type-Options: nosniff\r\nCross-Origin-Resource-Policy: same-origin\r\n"
                  "Content-Security-Policy: frame-ancestors 'none'\r\n\r\n",
                  status, status == 200 ? "OK" : "Refused", type, body.size,
                  takes_gzip ? "Content-Encoding: gzip\r\n" : "");
    buffer_append(&out, body.data, body.size);
    civetweb.write(connection, out.items, out.count);
    return status;
}

static int respond_with_text(struct mg_connection *connection, int status, const char *type,
                             const char *text)
{
    return respond(connection, status, type, bytes_of(text));
}

/* Any port will do, since ssh may forward another. Any other name could be another site's. */
static bool is_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *port = starts_with(host, names[i]) ? host + strlen(names[i]) : "?";
        if (!*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]))
            return true;
    }
    return false;
}

static bool is_from_own_page(const struct mg_connection *connection)
{
    const char *host = civetweb.get_header(connection, "Host") ?: "";
    const char *origin = civetweb.get_header(connection, "Origin");
    AUTO_FREE char *own = string_format("http://%s", host);
    return is_loopback(host) && (!origin || equal(origin, own));
}

/* Takes the same time whatever part of it is right. */
static bool has_token(const char *query, const char *token)
{
    char given[2 * TOKEN_BYTES + 1] = {};
    int difference = civetweb.get_var(query, strlen(query), "token", given, sizeof given) < 0;
    for (size_t i = 0; i < sizeof given; i++)
        difference |= given[i] ^ token[i];
    return !difference;
}

static int answer_question(struct mg_connection *connection, const struct http_server *server,
                           long long length)
{
    if (length < 0 || length > (long long)LONGEST_QUESTION)
        return respond_with_text(connection, 413, "text/plain",
                                 "A question needs a length, of at most 1 MB.\n");
    AUTO_FREE char *question = allocate((size_t)length + 1, 1);
    civetweb.read(connection, question, (size_t)length);
    AUTO_FREE char *answer = server->answer(server->context, question);
    return respond_with_text(connection, 200, "application/json", answer);
}

/* It takes every request, so CivetWeb never looks for a file or a script. */
static int handle_request(struct mg_connection *connection)
{
    const struct mg_request_info *request = civetweb.get_request_info(connection);
    const struct http_server *server = request->user_data;
    if (!is_from_own_page(connection) || !has_token(request->query_string ?: "", server->token))
        return respond_with_text(connection, 403, "text/plain",
                                 "Open the address that dwell gui printed, with its token.\n");
    const char *path = request->local_uri ?: "";
    if (equal(request->request_method, "GET") && equal(path, "/"))
        return respond(connection, 200, "text/html", server->page);
    if (equal(request->request_method, "POST") && equal(path, "/ask"))
        return answer_question(connection, server, request->content_length);
    return respond_with_text(connection, 404, "text/plain", "There is no such page.\n");
}

struct error *http_start(struct http_server *server, int port)
{
    TRY(load_civetweb());
    uint8_t secret[TOKEN_BYTES];
    if (getentropy(secret, sizeof secret) != 0)
        return error_from_errno("cannot make a token");
    server->token = hex_encode((struct bytes){secret, sizeof secret});

    AUTO_FREE char *address = string_format("127.0.0.1:%d", port);
    /* Over a slow link, a new connection costs a round trip. Each open one takes a thread. */
    // clang-format off
    const char *settings[] = {
        "listening_ports", address,
        "enable_keep_alive", "yes",
        "keep_alive_timeout_ms", "60000",
        "num_threads", "32",
        "tcp_nodelay", "1",
        nullptr,
    };
    // clang-format on
    struct mg_callbacks callbacks = {.begin_request = handle_request};
    struct mg_context *context = civetweb.start(&callbacks, server, settings);
    struct mg_server_port bound;
    if (!context || civetweb.get_server_ports(context, 1, &bound) != 1)
        return error_new("cannot listen on %s; it may be in use.\n"
                         "Give another with --port, or leave that out for any free one.",
                         address);
    server->port = bound.port;
    return nullptr;
}
