// The published report, and the lines that the measuring process sends to its supervisor.
#include <nlohmann/json.hpp>

#include "supervisor.hpp"

namespace gossamer::bench {
namespace {

using Json = nlohmann::json;

/// Names come from file names, which need not be UTF-8.
std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <class T>
Json value_if(bool present, const T& value) {
  return present ? Json(value) : Json();
}

/// The report's keys are a stable format, and some differ from the names of the members.
void rename_key(Json& object, const char* member, const char* key) {
  object[key] = std::move(object.at(member));
  object.erase(member);
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setup, version, backend, processor, baselines, suite, size_factor,
                                   index_bits, copy_gigabytes_per_second, case_count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChosenKernel, operation, kernel, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForcedKernel, kernel, ms, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Case, operation, variant, matrix, values, rows, nnz, ours_ms,
                                   bandwidth_bound_ms, error, checked, baseline, baseline_ms, baseline_error,
                                   scratch_bytes, scratch_bound, plan_ms, unplanned_ms, plan_bytes,
                                   matrix_bytes, forced, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Action, matrix, call)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Message, kind, text, action, setup, measured)

std::string to_line(const Message& message) {
  return dump(message, -1) + '\n';
}

Message from_line(const std::string& line) {
  return Json::parse(line).get<Message>();
}

std::string to_json_text(const Report& report) {
  Json json = report.setup;
  rename_key(json, "baselines", "peers");
  json["cases"] = json["summary"] = Json::array();
  for (const Case& measured : report.cases) {
    Json& entry = json["cases"].emplace_back(measured);
    rename_key(entry, "bandwidth_bound_ms", "floor_ms");
    rename_key(entry, "baseline", "peer");
    rename_key(entry, "baseline_ms", "peer_ms");
    rename_key(entry, "baseline_error", "peer_error");
    for (const char* key : {"ours_ms", "floor_ms", "peer_ms", "error", "peer", "peer_error", "scratch_bound",
                            "plan_ms", "unplanned_ms", "matrix_bytes"}) {
      Json& field = entry[key];
      if (field.is_string() ? field.get<std::string>().empty() : field == 0) field = nullptr;
    }
    entry["scratch_bytes"] = value_if(measured.scratch_bound > 0, measured.scratch_bytes);
    entry["plan_bytes"] = value_if(measured.plan_ms > 0, measured.plan_bytes);
    entry["speedup"] = measured.compared() ? Json(measured.speedup()) : Json();
    entry["within_allowance"] = measured.within_allowance();
  }
  for (const Summary& summary : summarize(report.cases)) {
    Json worst;
    if (const Case* measured = summary.worst) {
      worst = {
          {"matrix", measured->matrix}, {"variant", measured->variant}, {"speedup", measured->speedup()}};
    }
    json["summary"].push_back({{"operation", summary.operation},
                               {"cases", summary.cases},
                               {"failed", summary.failed},
                               {"compared", summary.compared},
                               {"mean_speedup", value_if(summary.compared > 0, summary.mean_speedup)},
                               {"worst", worst},
                               {"mean_share_of_floor", value_if(summary.failed < summary.cases,
                                                                summary.mean_share_of_bandwidth_bound)}});
  }
  return dump(json, 1) + '\n';
}

}  // namespace gossamer::bench
