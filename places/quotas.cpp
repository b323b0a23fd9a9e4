#include "places/quotas.hpp"

#include <future>

namespace stage {

namespace {

Status ask_host(const std::string& host, Places& places, cluster::QuotaAnswer& answer) {
  STAGE_ASSIGN(Transport* const transport, places.open({.host = host}));
  return cluster::ask_for_quota(*transport, places.site_of(host), places.access.timeout_or_usual(),
                                answer, places.cancel);
}

}  // namespace

std::vector<cluster::QuotaAnswer> ask_for_quotas(const std::vector<std::string>& hosts,
                                                 Places& places) {
  std::vector<cluster::QuotaAnswer> answers(hosts.size());
  std::vector<std::future<Status>> asking;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    answers[i].where = hosts[i].empty() ? "this machine" : hosts[i];
    asking.push_back(
        std::async(std::launch::async, [&, i] { return ask_host(hosts[i], places, answers[i]); }));
  }
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    if (const Status asked = asking[i].get(); !asked) answers[i].failure = asked.error();
  }
  return answers;
}

}  // namespace stage
