package dev.firn.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.firn.testing.Programs;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** A real kube-apiserver and its etcd, on loopback. It has no nodes, so no pod runs. */
final class LocalCluster implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Path dir;
  private final int port = freePort();
  private final Deque<Process> servers = new ArrayDeque<>();

  LocalCluster(Path dir) throws IOException {
    this.dir = dir;
  }

  void start() throws IOException, NoSuchAlgorithmException {
    String etcd = "http://127.0.0.1:" + freePort();
    String peer = "http://127.0.0.1:" + freePort();
    serve(
        "etcd",
        "--data-dir=" + dir.resolve("etcd"),
        "--listen-client-urls=" + etcd,
        "--advertise-client-urls=" + etcd,
        "--listen-peer-urls=" + peer,
        "--initial-advertise-peer-urls=" + peer,
        "--initial-cluster=default=" + peer,
        "--unsafe-no-fsync");
    String token = UUID.randomUUID().toString();
    Path key = Files.writeString(dir.resolve("signing.pem"), signingKey());
    Path users = Files.writeString(dir.resolve("users.csv"), token + ",admin,1,system:masters");
    serve(
        "kube-apiserver",
        "--etcd-servers=" + etcd,
        "--bind-address=127.0.0.1",
        "--secure-port=" + port,
        // It may advertise loopback only if it publishes no endpoints of its own.
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        // Each starts watchers that only a busy cluster needs.
        "--watch-cache=false",
        "--enable-priority-and-fairness=false",
        "--cert-dir=" + dir,
        "--authorization-mode=RBAC",
        "--token-auth-file=" + users,
        "--service-account-issuer=https://127.0.0.1:" + port,
        "--service-account-key-file=" + key,
        "--service-account-signing-key-file=" + key,
        "--service-cluster-ip-range=10.0.0.0/24");
    Files.writeString(
        dir.resolve("kubeconfig"),
        """
        apiVersion: v1
        kind: Config
        current-context: local
        clusters: [{name: local, cluster: {server: "https://127.0.0.1:%d", certificate-authority: apiserver.crt}}]
        users: [{name: admin, user: {token: "%s"}}]
        contexts: [{name: local, context: {cluster: local, user: admin}}]
        """
            .formatted(port, token));
    await()
        .atMost(Rig.PATIENCE)
        .pollInterval(Duration.ofMillis(400))
        .failFast(
            () ->
                assertThat(servers)
                    .as(Files.readString(dir.resolve("kube-apiserver.log")))
                    .allMatch(Process::isAlive))
        .untilAsserted(() -> kubectl("default", "get", "--raw=/readyz"));
  }

  /** Makes one in which a workload that is not "restricted" gets a warning, and its pod refused. */
  String namespace(String name) throws IOException {
    String level = "pod-security.kubernetes.io/";
    Map<String, String> labels =
        Map.of(level + "enforce", "restricted", level + "warn", "restricted");
    apply(
        name,
        Map.of(
            "apiVersion",
            "v1",
            "kind",
            "Namespace",
            "metadata",
            Map.of("name", name, "labels", labels)));
    return name;
  }

  void apply(String namespace, Object resource) throws IOException {
    kubectl(namespace, "apply", "--validate=strict", "--warnings-as-errors", "-f", file(resource));
  }

  JsonNode get(String namespace, String resource) throws IOException {
    return JSON.readTree(kubectl(namespace, "get", resource, "--output=json"));
  }

  /** What leads a client to this server as the service account, in place of a pod's fixed paths. */
  Map<String, String> loginOf(String namespace, String serviceAccount, Path folder)
      throws IOException {
    String token = kubectl(namespace, "create", "token", serviceAccount).strip();
    Files.createDirectories(folder);
    return Map.of(
        "KUBERNETES_SERVICE_HOST", "127.0.0.1",
        "KUBERNETES_SERVICE_PORT", String.valueOf(port),
        "KUBERNETES_AUTH_TRYKUBECONFIG", "false",
        "KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN",
            Files.writeString(folder.resolve("token"), token).toString(),
        "KUBERNETES_CERTS_CA_FILE",
            Files.copy(dir.resolve("apiserver.crt"), folder.resolve("ca.crt")).toString(),
        "KUBENAMESPACE", Files.writeString(folder.resolve("namespace"), namespace).toString());
  }

  String kubectl(String namespace, String... arguments) {
    return run(command(dir, "kubectl", arguments), namespace);
  }

  String helm(String namespace, String... arguments) {
    return run(command(dir, "helm", arguments), namespace);
  }

  private static String run(ProcessBuilder client, String namespace) {
    client.command().add("--namespace=" + namespace);
    Release.Ended ended = Release.run(client);
    assertThat(ended.code()).as(ended.output()).isZero();
    return ended.output();
  }

  /** Writes it as JSON, and gives the path. */
  String file(Object content) throws IOException {
    Path file = Files.createTempFile(dir, "resource", ".json");
    JSON.writeValue(file.toFile(), content);
    return file.toString();
  }

  /** With an environment of its own, so that it finds no other cluster and no proxy. */
  static ProcessBuilder command(Path home, String program, String... arguments) {
    List<String> line = new ArrayList<>(List.of(arguments));
    line.add(0, Programs.folderOf(program).resolve(program).toString());
    ProcessBuilder command = new ProcessBuilder(line);
    command.environment().clear();
    // These short-lived programs would spend much of their CPU on collecting garbage.
    command.environment().put("GOGC", "400");
    command.environment().put("HOME", home.toString());
    command.environment().put("KUBECONFIG", home.resolve("kubeconfig").toString());
    return command;
  }

  static int freePort() throws IOException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return free.getLocalPort();
    }
  }

  private void serve(String program, String... arguments) throws IOException {
    servers.push(
        command(dir, program, arguments)
            .redirectErrorStream(true)
            .redirectOutput(dir.resolve(program + ".log").toFile())
            .start());
  }

  private static String signingKey() throws NoSuchAlgorithmException {
    byte[] key = KeyPairGenerator.getInstance("RSA").generateKeyPair().getPrivate().getEncoded();
    return "-----BEGIN PRIVATE KEY-----\n%s\n-----END PRIVATE KEY-----\n"
        .formatted(Base64.getMimeEncoder().encodeToString(key));
  }

  @Override
  public void close() {
    servers.forEach(server -> server.destroyForcibly().onExit().join());
  }
}
