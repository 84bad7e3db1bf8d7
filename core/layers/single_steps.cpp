#include "core/layers/single_steps.hpp"

#include "core/layers/operands.hpp"

namespace truevec::detail {

void run(Context& context, const StepCall& call) {
  int step = -1;
  for_each_single_step([&]<class Step>(Step, std::string_view name) {
    if (name == call.name && std::ssize(call.inputs) == step_inputs<Step>)
      step = step_number<Step>();
  });
  if (step < 0) {
    refuse("there is no step " + std::string(call.name) + " of " +
           std::to_string(call.inputs.size()) + " inputs");
  }
  const Composer composer(context, "a step");
  constexpr auto reals = LayerOperands::Kind::reals;
  LayerOperands operands(composer);
  std::vector<const Tensor*> inputs;
  inputs.reserve(call.inputs.size());
  for (const auto& [array, number] : call.inputs)
    inputs.push_back(&operands.input("an input", array, reals, number));
  const Tensor& out = operands.output("out", call.out, reals, inputs[0]);
  for (const Tensor* input : inputs) operands.expect(out, common_shape(out.raw(), input->raw()));
  operands.bring();
  composer.run_step(step, out, inputs);
  operands.finish();
}

}  // namespace truevec::detail
