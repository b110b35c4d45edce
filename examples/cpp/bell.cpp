// Samples a Bell pair from C++, with handles that free themselves.
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>

#include <undula/undula.h>

namespace
{

template <typename Handle> using owned = std::unique_ptr<Handle, void (*)(Handle *)>;

void check(undula_status status)
{
    if (status != UNDULA_OK) throw std::runtime_error(undula_last_error());
}

owned<undula_circuit> parse(const std::string &text)
{
    undula_circuit *circuit = nullptr;
    check(undula_circuit_parse(text.data(), text.size(), nullptr, nullptr, &circuit));
    return {circuit, undula_circuit_destroy};
}

owned<undula_circuit_result> simulate(const undula_circuit &circuit)
{
    undula_circuit_result *result = nullptr;
    check(undula_circuit_simulate(&circuit, nullptr, &result));
    return {result, undula_circuit_result_destroy};
}

} // namespace

int main()
{
    try {
        const auto result = simulate(*parse("qreg q[2]; h q[0]; cx q[0], q[1];"));
        for (size_t i = 0; i < result->outcome_count; i++)
            std::cout << result->keys + i * result->key_stride << "  " << result->counts[i] << '\n';
        std::cout << "by Undula " << undula_version() << " on " << result->report->backend << '\n';
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
