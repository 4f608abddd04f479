/* A user's program that is not simulated: it makes a znode with the recipes, on the test server. */
#include <stdio.h>

#include <zkrecipes.h>
#include <zksim/server.h>

int main(void) {
    zksim_server *server = zksim_server_start(NULL);
    if (server == NULL) {
        fprintf(stderr, "%s\n", zksim_server_error());
        return 1;
    }
    zkrec_client *client = NULL;
    zkrec_status status = zkrec_client_new(&(zkrec_client_options){.hosts = zksim_server_hosts(server)}, &client);
    if (!status) status = zkrec_client_start(client);
    if (!status) status = zkrec_path_mkdirs(client, "/jobs/nightly");
    if (!status) status = zkrec_exists(client, "/jobs/nightly", NULL);
    if (status) fprintf(stderr, "%s\n", zkrec_status_text(status));
    zkrec_client_free(client);
    zksim_server_close(server);
    return status != ZKREC_OK;
}
