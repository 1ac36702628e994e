#pragma once

#include <utility>

namespace tvp {

// Like std::bind_front, but small enough for a std::function to hold without the heap.
template <auto Method, class Object>
auto callback(Object* object) {
  return [object](auto&&... arguments) {
    return (object->*Method)(std::forward<decltype(arguments)>(arguments)...);
  };
}

}  // namespace tvp
