#include "connectors/kubernetes/credentials.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/encoding.h"
#include "base/error.h"
#include "base/text.h"

namespace berth::kubernetes {
namespace {

std::string read_token(const std::string& path) {
  std::string token(trim(decode_text(read_file(path))));
  if (token.empty() || token.find_first_of(" \n") != std::string::npos) invalid("{} must hold one token", path);
  return token;
}

// One of a kubeconfig's contexts, clusters or users.
class KubeconfigEntry {
 public:
  KubeconfigEntry(const std::string& path, const YAML::Node& root, const std::string& kind, const std::string& name)
      : path_(path) {
    for (const auto& item : root[kind + 's']) {
      if (item["name"].as<std::string>("") != name || !item[kind]) continue;
      fields_.reset(item[kind]);
      return;
    }
    invalid("{}: there is no {} {}", path, kind, quote(name));
  }

  [[nodiscard]] std::string text(const std::string& key) const { return has(key) ? fields_[key].Scalar() : ""; }

  [[nodiscard]] std::string file(const std::string& key) const {
    return text(key).empty() ? "" : (std::filesystem::path(path_).parent_path() / text(key)).string();
  }

  [[nodiscard]] std::string data(const std::string& key) const {
    const auto bytes = YAML::DecodeBase64(text(key));
    if (bytes.empty() && !text(key).empty()) invalid("{}: {} is not base64", path_, key);
    return {bytes.begin(), bytes.end()};
  }

  // To pass over these would be to connect in another way, or as somebody else, than the file says.
  void refuse(std::initializer_list<const char*> keys) const {
    for (const char* key : keys) {
      if (has(key)) invalid("{}: berth does not support {}; it takes a token or a client certificate", path_, key);
    }
  }

 private:
  [[nodiscard]] bool has(const std::string& key) const { return fields_[key] && !fields_[key].IsNull(); }

  std::string path_;
  YAML::Node fields_;
};

Credentials read_kubeconfig(const std::string& path, const std::string& context_name) {
  const YAML::Node root = YAML::Load(decode_text(read_file(path)));
  if (!root.IsMap()) invalid("{} is not a kubeconfig", path);
  const KubeconfigEntry context(path, root, "context",
                                context_name.empty() ? root["current-context"].as<std::string>("") : context_name);
  const KubeconfigEntry cluster(path, root, "cluster", context.text("cluster"));
  cluster.refuse({"proxy-url", "tls-server-name"});
  Credentials credentials{.url = cluster.text("server"),
                          .options = {.ca_file = cluster.file("certificate-authority"),
                                      .insecure = cluster.text("insecure-skip-tls-verify") == "true",
                                      .ca_pem = cluster.data("certificate-authority-data")}};
  if (credentials.url.empty()) invalid("{}: the cluster {} has no server", path, quote(context.text("cluster")));
  if (context.text("user").empty()) return credentials;

  const KubeconfigEntry user(path, root, "user", context.text("user"));
  user.refuse({"exec", "auth-provider", "username", "as"});
  const auto pem = [&](const std::string& key) {
    return user.text(key).empty() ? user.data(key + "-data") : read_file(user.file(key));
  };
  credentials.token = user.text("tokenFile").empty() ? user.text("token") : read_token(user.file("tokenFile"));
  credentials.options.certificate_pem = pem("client-certificate");
  credentials.options.key_pem = pem("client-key");
  return credentials;
}

Credentials read_service_account() {
  const std::string folder = "/var/run/secrets/kubernetes.io/serviceaccount/";
  const char* host = std::getenv("KUBERNETES_SERVICE_HOST");
  const char* port = std::getenv("KUBERNETES_SERVICE_PORT");
  if (host == nullptr || port == nullptr) {
    invalid("[kubernetes] in_cluster: KUBERNETES_SERVICE_HOST or _PORT is not set, so this is not a pod");
  }
  const bool is_ipv6 = std::string_view(host).find(':') != std::string_view::npos;
  return {is_ipv6 ? fmt::format("https://[{}]:{}", host, port) : fmt::format("https://{}:{}", host, port),
          read_token(folder + "token"),
          {.ca_file = folder + "ca.crt"}};
}

}  // namespace

Credentials read_credentials(const ClusterSource& source) {
  if (source.in_cluster) return read_service_account();
  if (source.kubeconfig.empty()) {
    return {source.url, source.token_file.empty() ? "" : read_token(source.token_file), {.ca_file = source.ca_file}};
  }
  try {
    return read_kubeconfig(source.kubeconfig, source.context);
  } catch (const YAML::Exception& error) {
    // After a colon, the parser quotes the file.
    const std::string why = error.msg.substr(0, error.msg.find(": "));
    if (error.mark.is_null()) invalid("{} is not a kubeconfig: {}", source.kubeconfig, why);
    invalid("{}:{}: {}", source.kubeconfig, error.mark.line + 1, why);
  }
}

}  // namespace berth::kubernetes
