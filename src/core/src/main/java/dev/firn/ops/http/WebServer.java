package dev.firn.ops.http;

import dev.firn.config.HttpSettings;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.ext.web.Router;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.camel.component.platform.http.vertx.VertxPlatformHttpRouter;
import org.apache.camel.component.platform.http.vertx.VertxPlatformHttpServer;
import org.apache.camel.component.platform.http.vertx.VertxPlatformHttpServerConfiguration;

/** The server behind {@code platform-http:}, with Firn's handlers ahead of every route. */
public final class WebServer extends VertxPlatformHttpServer {
  private static final long LARGEST_BODY = 16 * 1024 * 1024;

  private final HttpSettings settings;
  private final Consumer<Router> handlers;

  public WebServer(HttpSettings settings, Consumer<Router> handlers) {
    super(configuration(settings));
    this.settings = settings;
    this.handlers = handlers;
  }

  private static VertxPlatformHttpServerConfiguration configuration(HttpSettings settings) {
    VertxPlatformHttpServerConfiguration configuration = new VertxPlatformHttpServerConfiguration();
    configuration.setBindHost(settings.host());
    configuration.setBindPort(settings.port());
    configuration.setMaxBodySize(LARGEST_BODY);
    configuration.getBodyHandler().setHandleFileUploads(false);
    return configuration;
  }

  /** Without a slash at its end. */
  public URI address() {
    String host = settings.host();
    boolean bare = host.contains(":") && !host.startsWith("[");
    return URI.create("http://" + (bare ? "[" + host + "]" : host) + ":" + getPort());
  }

  /** Camel only logs a port that is taken, and then cannot stop. */
  @Override
  protected void doStart() throws Exception {
    InetAddress host = InetAddress.getAllByName(settings.host())[0];
    new ServerSocket(settings.port(), 1, host).close();
    super.doStart();
  }

  /** It outlives the routes, and with them the thread on which Camel would close it. */
  @Override
  protected void doStop() throws Exception {
    if (getVertx() != null) {
      getVertx().close().toCompletionStage().toCompletableFuture().get(5, TimeUnit.SECONDS);
    }
  }

  @Override
  protected Vertx createVertxInstance() {
    // Resolving files on the class path would need a folder to write to.
    return Vertx.vertx(
        new VertxOptions()
            .setEventLoopPoolSize(2)
            .setFileSystemOptions(
                new FileSystemOptions()
                    .setClassPathResolvingEnabled(false)
                    .setFileCachingEnabled(false)));
  }

  @Override
  protected void initializeServer() {
    super.initializeServer();
    Router router =
        VertxPlatformHttpRouter.lookup(
            getCamelContext(), VertxPlatformHttpRouter.getRouterNameFromPort(settings.port()));
    handlers.accept(router);
    router
        .route()
        .last()
        .handler(call -> HttpResponses.error(call, 404, "There is nothing at this path."));
    router.route().last().failureHandler(HttpResponses::failure);
  }
}
