// Lambdas with captures as scenarios and processes. C++17 or later; zksim.h says what each call does.
//
//     zksim::run("two_sessions", [&] {
//         zksim_cluster_start(nullptr);
//         for (std::string name : {"a", "b"}) zksim::spawn(name, [name] { contend(name); });
//     });
//
// Each seed runs in a fork, so what a scenario writes to its captures is not seen outside it. Processes still run
// while the scenario's own variables are destroyed, so give them what they need by value.
#ifndef ZKSIM_HPP
#define ZKSIM_HPP

#include <functional>
#include <list>
#include <string>

#include <zksim.h>

namespace zksim {

// May change in any release.
namespace internal {

using function = std::function<void()>;

inline const function *scenario;
inline std::list<function> kept; // until the next run

inline void *keep(function kept_function) { return &kept.emplace_back(std::move(kept_function)); }

inline void invoke(void *kept_function) { (*static_cast<function *>(kept_function))(); }

inline void invoke_a_copy(void *kept_function) { function{*static_cast<function *>(kept_function)}(); }

inline void run_scenario() {
    kept.clear();
    (*scenario)();
}

} // namespace internal

inline zksim_result run(const std::string &name, const std::function<void()> &scenario,
                        const zksim_options &options = {}) {
    internal::scenario = &scenario;
    return zksim_run(name.c_str(), internal::run_scenario, &options);
}

// Each life of the process starts from a fresh copy of the captures.
inline void spawn(const std::string &name, std::function<void()> main) {
    zksim_spawn(name.c_str(), internal::invoke_a_copy, internal::keep(std::move(main)));
}

inline bool call(const std::string &process, std::function<void()> function) {
    return zksim_call(process.c_str(), internal::invoke, &function);
}

inline void always(std::function<void()> invariant) {
    zksim_always(internal::invoke, internal::keep(std::move(invariant)));
}

} // namespace zksim

#endif
