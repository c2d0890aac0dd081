package dev.firn.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.testing.Rig;
import dev.firn.testing.Web;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * Does the kubelet's part for a Deployment in the cluster: lays its volumes out below a folder, and
 * starts the runtime archive with its arguments and variables. Under root, the process also gets
 * the pod's user, who can write to nothing of Firn's but those volumes.
 */
final class LocalPod implements AutoCloseable {
  private static final boolean AS_ROOT = System.getProperty("user.name").equals("root");
  private static final AtomicInteger STARTED = new AtomicInteger();

  /** In place of a network of its own. */
  private final String host = "127.0.1." + STARTED.incrementAndGet();

  private final LocalCluster cluster;
  private final String namespace;
  private final Path root;
  private final JsonNode spec;
  private final JsonNode container;
  private final Process process;

  LocalPod(LocalCluster cluster, String namespace, String deployment, Path dir) throws IOException {
    this.cluster = cluster;
    this.namespace = namespace;
    this.root = Files.createDirectories(dir.resolve(deployment));
    this.spec = cluster.get(namespace, "deployment/" + deployment).at("/spec/template/spec");
    this.container = spec.at("/containers/0");
    cluster.kubectl(
        namespace,
        "create",
        "--dry-run=server",
        "-f",
        cluster.file(
            Map.of(
                "apiVersion",
                "v1",
                "kind",
                "Pod",
                "metadata",
                Map.of("name", deployment),
                "spec",
                spec)));
    mountVolumes();
    for (Path above : List.of(dir, Release.RUNTIME_HOME.getParent())) {
      assertThat(above.toFile().setExecutable(true, false)).isTrue();
    }
    this.process =
        command().redirectErrorStream(true).redirectOutput(path("/log").toFile()).start();
  }

  private ProcessBuilder command() throws IOException {
    List<String> line = new ArrayList<>();
    if (AS_ROOT) {
      JsonNode ids = spec.get("securityContext");
      line.addAll(
          List.of(
              "setpriv",
              "--reuid=" + ids.get("runAsUser"),
              "--regid=" + ids.get("runAsGroup"),
              "--groups=" + ids.get("fsGroup"),
              "--no-new-privs",
              "--bounding-set=-all",
              "--inh-caps=-all"));
    }
    line.add(Release.RUNTIME_HOME.resolve("firn").toString());
    container.get("args").forEach(argument -> line.add(argument.asText()));
    Path home = path(container.get("workingDir").asText());
    ProcessBuilder firn = new ProcessBuilder(line).directory(home.toFile());
    Map<String, String> variables = firn.environment();
    variables.keySet().retainAll(List.of("PATH"));
    variables.put("JAVA_HOME", System.getProperty("java.home"));
    variables.put(
        "JAVA_OPTS",
        "%s -Duser.home=%s -Djava.io.tmpdir=%s".formatted(Release.JAVA_OPTS, home, path("/tmp")));
    variables.put("FIRN_HTTP_HOST", host);
    variables.put("KUBERNETES_SERVICE_HOST", "127.0.0.1");
    if (spec.get("automountServiceAccountToken").asBoolean()) {
      variables.putAll(
          cluster.loginOf(
              namespace, spec.get("serviceAccountName").asText(), path("/serviceaccount")));
    }
    container
        .path("env")
        .forEach(each -> variables.put(each.get("name").asText(), each.get("value").asText()));
    return firn;
  }

  /** Also renews them, as the kubelet does when a Secret has changed. */
  void mountVolumes() throws IOException {
    Map<String, JsonNode> volumes = new HashMap<>();
    spec.get("volumes").forEach(volume -> volumes.put(volume.get("name").asText(), volume));
    for (JsonNode mount : container.get("volumeMounts")) {
      assertThat(mount.has("subPath")).as("a subPath is never renewed").isFalse();
      JsonNode volume = volumes.get(mount.get("name").asText());
      Path folder = Files.createDirectories(path(mount.get("mountPath").asText()));
      if (mount.path("readOnly").asBoolean()) {
        project(folder, filesOf(volume));
      } else if (AS_ROOT) {
        Files.setAttribute(folder, "unix:gid", spec.at("/securityContext/fsGroup").asInt());
        Files.setAttribute(folder, "unix:mode", 02775);
      }
    }
  }

  private Map<String, String> filesOf(JsonNode volume) throws IOException {
    Map<String, String> files = new HashMap<>();
    for (JsonNode map : volume.findValues("configMap")) {
      JsonNode data = cluster.get(namespace, "configmap/" + map.get("name").asText()).get("data");
      for (JsonNode item : map.get("items")) {
        String text = data.get(item.get("key").asText()).asText();
        files.put(item.get("path").asText(), text.replace("{{file:/", "{{file:" + root + "/"));
      }
    }
    for (JsonNode secret : volume.findValues("secret")) {
      JsonNode data = cluster.get(namespace, "secret/" + secret.get("name").asText()).get("data");
      for (JsonNode item : secret.get("items")) {
        byte[] value = data.get(item.get("key").asText()).binaryValue();
        files.put(item.get("path").asText(), new String(value, UTF_8));
      }
    }
    return files;
  }

  /** As the kubelet does: links, through a hidden link, into a new hidden folder. */
  static void project(Path folder, Map<String, String> files) throws IOException {
    Path version = Files.createDirectories(folder.resolve(".." + UUID.randomUUID()));
    for (Map.Entry<String, String> file : files.entrySet()) {
      Files.createDirectories(version.resolve(file.getKey()).getParent());
      Files.writeString(version.resolve(file.getKey()), file.getValue());
      Path top = Path.of(file.getKey()).getName(0);
      if (!Files.exists(folder.resolve(top), LinkOption.NOFOLLOW_LINKS)) {
        Files.createSymbolicLink(folder.resolve(top), Path.of("..data").resolve(top));
      }
    }
    Path next = Files.createSymbolicLink(folder.resolve("..next"), version.getFileName());
    Files.move(next, folder.resolve("..data"), StandardCopyOption.ATOMIC_MOVE);
  }

  /** Where a path of the container is. */
  Path path(String inContainer) {
    return Path.of(root + inContainer);
  }

  /** Takes the name of one of the container's ports. */
  Web web(JsonNode port) {
    assertThat(container.at("/ports/0/name")).isEqualTo(port);
    return new Web(URI.create("http://" + host + ":" + container.at("/ports/0/containerPort")));
  }

  void awaitProbes() {
    for (String probe : List.of("startupProbe", "livenessProbe", "readinessProbe")) {
      JsonNode request = container.get(probe).get("httpGet");
      await(probe)
          .atMost(Rig.PATIENCE)
          .ignoreExceptionsInstanceOf(IllegalStateException.class)
          .failFast(() -> assertThat(process.isAlive()).as(log()).isTrue())
          .untilAsserted(
              () ->
                  assertThat(
                          web(request.get("port")).get(request.get("path").asText()).statusCode())
                      .as(log())
                      .isEqualTo(200));
    }
  }

  /** Their names, as Linux shortens them. */
  List<String> threads() throws IOException {
    try (Stream<Path> tasks = Files.list(Path.of("/proc/" + process.pid() + "/task"))) {
      return tasks.map(task -> contentOf(task.resolve("comm").toFile()).strip()).toList();
    }
  }

  String log() throws IOException {
    return Files.readString(path("/log"));
  }

  /** Sends SIGTERM, and gives the exit code. */
  int stop() throws InterruptedException {
    process.destroy();
    return process.waitFor();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
