#include "serve/program/http_server.hpp"

#include <set>
#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include "serve/limits.hpp"
#include "serve/metrics.hpp"

namespace mlrace::serve {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Fault = boost::system::error_code;
using Parser = http::request_parser<http::string_body>;
using Socket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;
using Clock = std::chrono::steady_clock;

std::string_view view_of(boost::beast::string_view text) { return {text.data(), text.size()}; }

// Its time tells nothing of where the two differ.
bool is_same_secret(std::string_view given, std::string_view secret) {
  std::size_t difference = given.size() ^ secret.size();
  for (std::size_t index = 0; index < given.size(); ++index)
    difference |= static_cast<unsigned char>(given[index] ^ secret[index % secret.size()]);
  return difference == 0;
}

class Connection;

// All of it belongs to the one thread that reads and writes.
struct Shared {
  const Access& access;
  const ServedModel& model;
  Batcher& batcher;
  Metrics metrics;
  std::set<Connection*> connections;
  Bytes bodies = 0;  // Of the requests that are being read, or await their answers.
  bool is_stopping = false;
};

// Reads one request after another. It lives as long as an operation on it is pending.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, Shared& shared)
      : socket_(std::move(socket)), deadline_(socket_.get_executor()), shared_(shared) {
    shared_.connections.insert(this);
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    shared_.connections.erase(this);
    shared_.bodies -= reserved_;
  }

  void start() {
    if (shared_.connections.size() > limit::kConnections) {
      refuse_unread({Code::overloaded, "there are too many connections"});
    } else {
      read_header();
    }
  }

  void close_if_idle() {
    Fault ignored;
    if (is_reading_header_ && buffer_.size() == 0 && socket_.available(ignored) == 0)
      std::ignore = socket_.close(ignored);
  }

 private:
  // What an operation calls when it ends.
  auto then(void (Connection::*next)(const Fault&)) {
    return [self = shared_from_this(), next](const Fault& fault, std::size_t /*bytes*/) {
      ((*self).*next)(fault);
    };
  }

  void allow(Clock::duration time) {
    deadline_.expires_after(time);
    deadline_.async_wait([weak = weak_from_this()](const Fault& fault) {
      Fault ignored;
      if (const auto self = weak.lock(); self && !fault) std::ignore = self->socket_.close(ignored);
    });
  }

  [[nodiscard]] Bytes largest_body() const {
    return shared_.model.rules.reads_text() ? limit::kTextBody : limit::kMediaBody;
  }

  [[nodiscard]] Refusal too_large() const {
    return {Code::too_large, "a body may take {} at most", format_bytes(largest_body())};
  }

  void read_header() {
    parser_ = std::make_unique<Parser>();
    parser_->body_limit(largest_body());
    path_.clear();
    is_reading_header_ = true;
    allow(limit::kTransfer);
    http::async_read_header(socket_, buffer_, *parser_, then(&Connection::on_header));
  }

  // Returns whether the request could be read so far.
  bool check_read(const Fault& fault) {
    if (fault == http::error::body_limit || fault == http::error::header_limit) {
      refuse_unread(fault == http::error::body_limit
                        ? too_large()
                        : Refusal(Code::too_large, "the header is too long"));
    } else if (fault.category() == Fault(http::error::bad_method).category() &&
               fault != http::error::end_of_stream && fault != http::error::partial_message) {
      refuse_unread({Code::bad_request, "this is no HTTP request"});
    }
    return !fault;
  }

  [[nodiscard]] bool is_authorized() const {
    const auto& key = shared_.access.key;
    if (!key || path_ == "/health" || path_.starts_with("/v2/health/")) return true;
    return is_same_secret(view_of(parser_->get()[http::field::authorization]), "Bearer " + *key);
  }

  void on_header(const Fault& fault) {
    is_reading_header_ = false;
    const std::string_view target = view_of(parser_->get().target());
    path_ = target.substr(0, target.find('?'));
    if (!check_read(fault)) return;
    const Bytes size = parser_->chunked() ? largest_body() : parser_->content_length().value_or(0);
    if (!is_authorized()) {
      refuse_unread({Code::unauthorized, "the key is missing or wrong"});
    } else if (size > largest_body()) {
      refuse_unread(too_large());
    } else if (shared_.bodies + size > limit::kAllBodies) {
      refuse_unread({Code::overloaded, "too much is waiting; try again later"});
    } else {
      shared_.bodies += reserved_ = size;
      if (!boost::beast::iequals(parser_->get()[http::field::expect], "100-continue")) {
        read_body({});
        return;
      }
      response_ = {http::status::continue_, parser_->get().version()};
      http::async_write(socket_, response_, then(&Connection::read_body));
    }
  }

  void read_body(const Fault& fault) {
    if (!fault) http::async_read(socket_, buffer_, *parser_, then(&Connection::on_body));
  }

  void on_body(const Fault& fault) try {
    if (!check_read(fault)) return;
    arrived_ = Clock::now();
    const std::string body = std::move(parser_->get().body());
    const auto& request = parser_->get();
    if (path_ == "/metrics") {
      send({shared_.metrics.text(shared_.batcher.counts(), shared_.connections.size()), Code::ok,
            "text/plain; version=0.0.4"});
      return;
    }
    Routed routed = route(shared_.model, {view_of(request.method_string()), path_, body,
                                          view_of(request["Inference-Header-Content-Length"])});
    if (auto* response = std::get_if<Response>(&routed)) {
      send(std::move(*response));
    } else {
      submit(std::get<Job>(std::move(routed)));
    }
  } catch (const Refusal& refusal) {
    send(refusal_at(path_, refusal));
  } catch (const std::exception&) {
    send(refusal_at(path_, {Code::failed, "the request could not be read"}));
  }

  void submit(Job job) {
    const auto abandoned = std::make_shared<std::atomic<bool>>(false);
    write_ = std::move(job.write);
    // Only this thread may hold the last reference to the connection, so it is handed back.
    shared_.batcher.add(
        std::move(job.examples), abandoned,
        [self = shared_from_this(), work = asio::make_work_guard(socket_.get_executor())](
            std::variant<Answers, Refusal> result) mutable {
          asio::post(work.get_executor(), [self = std::move(self), result = std::move(result)] {
            self->on_answers(result);
          });
        });
    deadline_.cancel();
    socket_.async_wait(
        Socket::wait_read, [self = shared_from_this(), abandoned](const Fault& fault) {
          char next = 0;
          if (fault == asio::error::operation_aborted) return;
          const auto got = recv(self->socket_.native_handle(), &next, 1, MSG_PEEK | MSG_DONTWAIT);
          *abandoned = got == 0 || (got < 0 && errno != EAGAIN);
        });
  }

  void on_answers(const std::variant<Answers, Refusal>& result) try {
    Fault ignored;
    std::ignore = socket_.cancel(ignored);
    const auto write = std::exchange(write_, nullptr);
    if (const auto* refusal = std::get_if<Refusal>(&result)) throw Refusal(*refusal);
    Response response{write(std::get<Answers>(result))};
    shared_.metrics.note_latency(Clock::now() - arrived_);
    send(std::move(response));
  } catch (const Refusal& refusal) {
    send(refusal_at(path_, refusal));
  } catch (const std::exception&) {
    send(refusal_at(path_, {Code::failed, "the answer could not be written"}));
  }

  // The rest of the request cannot be told from the next one, so the connection ends.
  void refuse_unread(const Refusal& refusal) {
    is_last_ = true;
    send(refusal_at(path_, refusal));
  }

  void send(Response response) {
    constexpr unsigned kHttp11 = 11;
    shared_.metrics.note_response(response.code);
    is_last_ = is_last_ || shared_.is_stopping || !parser_->get().keep_alive();
    response_ = {static_cast<http::status>(response.code), kHttp11, std::move(response.body)};
    response_.set(http::field::content_type, {response.type.data(), response.type.size()});
    if (response.code == Code::overloaded) response_.set(http::field::retry_after, "1");
    response_.keep_alive(!is_last_);
    response_.prepare_payload();
    if (parser_ && parser_->get().method() == http::verb::head) response_.body().clear();
    allow(limit::kTransfer);
    http::async_write(socket_, response_, then(&Connection::on_sent));
  }

  void on_sent(const Fault& fault) {
    shared_.bodies -= std::exchange(reserved_, 0);
    std::string().swap(response_.body());
    if (fault) return;
    if (!is_last_ && !shared_.is_stopping) {
      read_header();
      return;
    }
    Fault ignored;
    std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
    allow(std::chrono::seconds(1));
    discard_the_rest({});
  }

  // Closing with unread bytes would reset the connection, and the client would lose the response.
  void discard_the_rest(const Fault& fault) {
    constexpr std::size_t kAtOnce = std::size_t{1} << 14U;
    buffer_.clear();
    if (!fault)
      socket_.async_read_some(buffer_.prepare(kAtOnce), then(&Connection::discard_the_rest));
  }

  static constexpr std::size_t kLargestBuffer = std::size_t{1} << 16U;

  Socket socket_;
  asio::steady_timer deadline_;
  Shared& shared_;
  boost::beast::flat_buffer buffer_{kLargestBuffer};
  std::unique_ptr<Parser> parser_;
  http::response<http::string_body> response_;
  std::function<std::string(const Answers&)> write_;
  std::string path_;
  Clock::time_point arrived_;
  Bytes reserved_ = 0;
  bool is_reading_header_ = false;
  bool is_last_ = false;
};

class Listener {
 public:
  Listener(asio::io_context& io, Shared& shared)
      : acceptor_(io), pause_(io), io_(io), shared_(shared) {}

  // Returns the URL.
  std::string listen() try {
    const Access& access = shared_.access;
    const asio::ip::tcp::endpoint place =
        *asio::ip::tcp::resolver(io_).resolve(access.host, std::to_string(access.port)).begin();
    if (!place.address().is_loopback() && !access.key && !access.is_open) {
      throw InputError(
          "other machines could reach {}; set a key in MLRACE_SERVE_KEY, or add --no-key",
          access.host);
    }
    acceptor_.open(place.protocol());
    acceptor_.set_option(asio::socket_base::reuse_address(true));
    acceptor_.bind(place);
    acceptor_.listen();
    accept();
    const std::string host = place.address().to_string();
    return fmt::format("http://{}:{}", place.address().is_v6() ? '[' + host + ']' : host,
                       acceptor_.local_endpoint().port());
  } catch (const boost::system::system_error& error) {
    throw InputError("cannot listen on port {} of {}: {}; give another --port or --host",
                     shared_.access.port, shared_.access.host, error.code().message());
  }

  void stop() {
    shared_.is_stopping = true;
    acceptor_.close();
    for (Connection* connection : shared_.connections) connection->close_if_idle();
  }

 private:
  void accept() {
    if (shared_.is_stopping) return;
    acceptor_.async_accept(io_, [this](const Fault& fault, Socket socket) {
      Fault ignored;
      if (!fault && !shared_.is_stopping && shared_.connections.size() < 2 * limit::kConnections) {
        std::ignore = socket.set_option(asio::ip::tcp::no_delay(true), ignored);
        std::make_shared<Connection>(std::move(socket), shared_)->start();
      }
      if (!fault) {
        accept();
        return;
      }
      // Without a free descriptor, accepting at once would fail at once.
      pause_.expires_after(std::chrono::milliseconds(10));
      pause_.async_wait([this](const Fault& /*fault*/) { accept(); });
    });
  }

  asio::ip::tcp::acceptor acceptor_;
  asio::steady_timer pause_;
  asio::io_context& io_;
  Shared& shared_;
};

}  // namespace

void serve_http(const Access& access, const ServedModel& model, Batcher& batcher,
                const std::function<void(const std::string&)>& on_ready) {
  Shared shared{access, model, batcher};
  asio::io_context io;
  Listener listener(io, shared);
  const std::string url = listener.listen();
  asio::signal_set signals(io, SIGTERM, SIGINT);
  signals.async_wait([&](const Fault& /*fault*/, int /*signal*/) {
    signals.clear();  // A second one ends the process at once.
    listener.stop();
  });
  on_ready(url);
  io.run();
}

}  // namespace mlrace::serve
