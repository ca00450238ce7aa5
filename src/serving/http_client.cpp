#include "serving/http_client.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/timerfd.h>

#include <curl/curl.h>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace mlrace {
namespace {

HttpEnd::Kind kind_of_end(CURLcode code) {
  switch (code) {
    case CURLE_OK:
      return HttpEnd::complete;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_URL_MALFORMAT:
      return HttpEnd::unreachable;
    case CURLE_OPERATION_TIMEDOUT:
      return HttpEnd::timed_out;
    case CURLE_WRITE_ERROR:
      return HttpEnd::abandoned;
    default:
      return HttpEnd::cut;
  }
}

// libcurl knows only where the system that built it keeps them, and an installation carries it on.
const std::optional<std::string>& certificate_file() {
  static const auto file = []() -> std::optional<std::string> {
    for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
      if (auto named = environment_variable(variable)) return named;
    }
    // Those of Debian, Red Hat, SUSE and Alpine.
    for (const char* usual :
         {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
          "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
      if (access(usual, R_OK) == 0) return usual;
    }
    return std::nullopt;
  }();
  return file;
}

// Each request in flight takes a socket, and each server keeps its own open between its turns.
rlim_t raise_limit_on_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_max;
}

// epoll's own timeout counts whole milliseconds, which would make every arrival late.
void set_alarm(const Descriptor& alarm, Instant when) {
  const auto since_boot = when.time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(since_boot);
  const itimerspec time{.it_value = {seconds.count(), (since_boot - seconds).count()}};
  timerfd_settime(alarm.get(), TFD_TIMER_ABSTIME, &time, nullptr);
}

}  // namespace

struct HttpClient::Exchange {
  Exchange(const HttpRequest& request, std::unique_ptr<HttpReceiver> own_receiver)
      : receiver(std::move(own_receiver)) {
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_PROXY, "");
    set(CURLOPT_NOSIGNAL, 1L);
    if (const auto& file = certificate_file()) set(CURLOPT_CAINFO, file->c_str());
    set(CURLOPT_TIMEOUT_MS, std::max(1L, static_cast<long>(to_ms(request.timeout))));
    set(CURLOPT_USERAGENT, "mlrace/" MLRACE_VERSION);
    set(CURLOPT_WRITEFUNCTION, &write);
    set(CURLOPT_WRITEDATA, this);
    if (request.key) add_header("Authorization: Bearer " + *request.key);
    if (request.body) {
      set(CURLOPT_COPYPOSTFIELDS, request.body->c_str());
      add_header("Content-Type: application/json");
      add_header("Expect:");  // Or a long prompt would wait for the server's leave.
    }
    set(CURLOPT_HTTPHEADER, headers.get());
  }

  template <typename Value>
  void set(CURLoption option, Value value) const {
    if (const CURLcode code = curl_easy_setopt(easy.get(), option, value); code != CURLE_OK)
      throw Error("cannot make a request: {}", curl_easy_strerror(code));
  }

  void add_header(const std::string& line) {
    headers.reset(curl_slist_append(headers.release(), line.c_str()));
  }

  [[nodiscard]] long status() const {
    long status = 0;
    curl_easy_getinfo(easy.get(), CURLINFO_RESPONSE_CODE, &status);
    return status;
  }

  static std::size_t write(const char* data, std::size_t /*one*/, std::size_t size, void* self) {
    const auto& exchange = *static_cast<Exchange*>(self);
    return exchange.receiver->receive(exchange.status(), {data, size}) ? size : 0;
  }

  std::unique_ptr<HttpReceiver> receiver;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{curl_easy_init(), curl_easy_cleanup};
};

HttpClient::HttpClient()
    : poller_(epoll_create1(EPOLL_CLOEXEC)),
      alarm_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)),
      multi_(curl_multi_init()) {
  epoll_event event{EPOLLIN, {.fd = alarm_.get()}};
  if (multi_ == nullptr || epoll_ctl(poller_.get(), EPOLL_CTL_ADD, alarm_.get(), &event) != 0)
    throw Error("cannot set up an HTTP client: {}", last_system_error());
  raise_limit_on_open_files();
  curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, &watch_socket);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, &set_deadline);
  curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
}

HttpClient::~HttpClient() {
  cancel_all();
  curl_multi_cleanup(multi_);
}

int HttpClient::watch_socket(void* /*easy*/, int socket, int wanted, void* self,
                             void* /*assigned*/) {
  const int poller = static_cast<HttpClient*>(self)->poller_.get();
  epoll_event event{0, {.fd = socket}};
  if (wanted == CURL_POLL_IN || wanted == CURL_POLL_INOUT) event.events |= EPOLLIN;
  if (wanted == CURL_POLL_OUT || wanted == CURL_POLL_INOUT) event.events |= EPOLLOUT;
  if (wanted == CURL_POLL_REMOVE) {
    epoll_ctl(poller, EPOLL_CTL_DEL, socket, nullptr);
  } else if (epoll_ctl(poller, EPOLL_CTL_MOD, socket, &event) != 0) {
    epoll_ctl(poller, EPOLL_CTL_ADD, socket, &event);
  }
  return 0;
}

int HttpClient::set_deadline(void* /*multi*/, long ms, void* self) {
  auto& deadline = static_cast<HttpClient*>(self)->curls_deadline_;
  deadline.reset();
  if (ms >= 0) deadline = Instant::clock::now() + std::chrono::milliseconds(ms);
  return 0;
}

int HttpClient::open_socket(void* self, int /*purpose*/, const curl_sockaddr* address) {
  const int opened = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
  if (opened < 0 && (errno == EMFILE || errno == ENFILE))
    static_cast<HttpClient*>(self)->lacks_descriptors_ = true;
  return opened;
}

void HttpClient::start(const HttpRequest& request, std::unique_ptr<HttpReceiver> receiver) {
  auto exchange = std::make_unique<Exchange>(request, std::move(receiver));
  exchange->set(CURLOPT_OPENSOCKETFUNCTION, &open_socket);
  exchange->set(CURLOPT_OPENSOCKETDATA, this);
  CURL* easy = exchange->easy.get();
  exchanges_[easy] = std::move(exchange);
  curl_multi_add_handle(multi_, easy);
}

void HttpClient::serve_until(Instant deadline) {
  const Instant wake = std::min(deadline, curls_deadline_.value_or(deadline));
  const bool may_sleep = wake > Instant::clock::now();
  if (may_sleep) set_alarm(alarm_, wake);
  std::array<epoll_event, 64> events{};
  const int count = epoll_wait(poller_.get(), events.data(), events.size(), may_sleep ? -1 : 0);
  for (const epoll_event& event :
       std::span(events).first(static_cast<std::size_t>(std::max(count, 0)))) {
    if (event.data.fd == alarm_.get()) continue;
    act_on(event.data.fd, ((event.events & EPOLLOUT) != 0 ? CURL_CSELECT_OUT : 0) |
                              (event.events != EPOLLOUT ? CURL_CSELECT_IN : 0));
  }
  if (curls_deadline_ && *curls_deadline_ <= Instant::clock::now()) {
    // libcurl names no new deadline if it finds that the old one has not quite come.
    curls_deadline_ = Instant::clock::now() + std::chrono::milliseconds(1);
    act_on(CURL_SOCKET_TIMEOUT, 0);
  }
}

void HttpClient::act_on(int socket, int events) {
  int running = 0;
  curl_multi_socket_action(multi_, socket, events, &running);
  if (lacks_descriptors_) {
    throw Error("this load needs more than the {} open files that mlrace may have; raise ulimit -n",
                raise_limit_on_open_files());
  }
  finish_exchanges();
}

void HttpClient::finish_exchanges() {
  int left = 0;
  while (const CURLMsg* message = curl_multi_info_read(multi_, &left)) {
    const CURLcode code = message->data.result;
    const auto node = exchanges_.extract(message->easy_handle);
    const Exchange& exchange = *node.mapped();
    exchange.receiver->finish({kind_of_end(code), exchange.status(), curl_easy_strerror(code)});
    curl_multi_remove_handle(multi_, node.key());
  }
}

void HttpClient::cancel_all() {
  for (const auto& [easy, exchange] : exchanges_) curl_multi_remove_handle(multi_, easy);
  exchanges_.clear();
}

}  // namespace mlrace
