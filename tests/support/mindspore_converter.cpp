// converter FORMAT LAYOUT MODEL OUTPUT TYPE writes OUTPUT.ms or OUTPUT.mindir.
// A LAYOUT of -1 leaves the default.

#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "include/api/status.h"
#include "include/registry/converter_context.h"

namespace mindspore {
// The wheel exports this class, but has no header for it.
class Converter {
 public:
  Converter();
  void SetSaveType(ModelType type);
  void SetInputFormat(Format format);
  Status Convert(converter::FmkType format, const std::vector<char> &model,
                 const std::vector<char> &output, const std::vector<char> &weights);

 private:
  std::shared_ptr<void> data_;
};
}  // namespace mindspore

int main(int, char **arguments) {
  auto text = [&](int n) {
    return std::vector<char>(arguments[n], arguments[n] + std::strlen(arguments[n]));
  };
  mindspore::Converter converter;
  converter.SetSaveType(mindspore::ModelType(std::atoi(arguments[5])));
  if (int layout = std::atoi(arguments[2]); layout >= 0)
    converter.SetInputFormat(mindspore::Format(layout));
  auto format = mindspore::converter::FmkType(std::atoi(arguments[1]));
  return converter.Convert(format, text(3), text(4), {}).IsError();
}
