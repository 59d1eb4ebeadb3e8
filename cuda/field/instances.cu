#include "cuda/field/arrange.cuh"
#include "cuda/field/direct.cuh"
#include "cuda/field/passes.cuh"
#include "cuda/field/usual.cuh"

namespace warpnest::kernels {

template <class T>
instance field_instances<T>::plain(int components) {
  return instance_of(components == 1 ? field_plain<T, 1> : field_plain<T, 3>, field_registers);
}

template <class T>
instance field_instances<T>::block(int components) {
  return instance_of(components == 1 ? field_block<T, 1> : field_block<T, 3>, field_registers,
                     components * sizeof(typename field_block_sum<T>::TempStorage));
}

template <class T>
instance field_instances<T>::expected(int components) {
  return instance_of(components == 1 ? field_expected<T, 1> : field_expected<T, 3>);
}

template <class T>
instance field_instances<T>::arrange() {
  return instance_of(field_arrange<T>);
}

template <class T>
instance field_instances<T>::magnitudes() {
  return instance_of(field_magnitudes<T>);
}

template <class T>
instance field_instances<T>::circular() {
  return instance_of(field_circular<T>);
}

template <class T>
instance field_instances<T>::transform_pass() {
  return instance_of(field_transform_pass);
}

template <class T>
instance field_instances<T>::fold() {
  return instance_of(field_fold<T>);
}

template <class T>
instance field_instances<T>::multiply(int components, bool batched) {
  const auto of_one = components == 1 ? field_multiply<T, 1, false> : field_multiply<T, 3, false>;
  const auto of_batch = components == 1 ? field_multiply<T, 1, true> : field_multiply<T, 3, true>;
  return instance_of(batched ? of_batch : of_one, field_registers, 2 * components * field_threads * sizeof(complex<T>));
}

template <class T>
instance field_instances<T>::pad(bool in_double, bool batched) {
  return in_double
             ? instance_of(batched ? field_pad<T, double, true> : field_pad<T, double, false>, field_pass_registers)
             : instance_of(batched ? field_pad<T, T, true> : field_pad<T, T, false>, field_pass_registers);
}

template <class T>
instance field_instances<T>::crop(bool batched) {
  return instance_of(batched ? field_crop<T, true> : field_crop<T, false>, field_pass_registers);
}

template <class T>
instance field_instances<T>::crop_expected() {
  return instance_of(field_crop_expected<T>);
}

template <class T>
instance field_instances<T>::narrow() {
  return instance_of(field_narrow<T>);
}

template <class T>
instance field_instances<T>::multiply_complex(bool batched) {
  return instance_of(batched ? field_multiply_complex<T, true> : field_multiply_complex<T, false>);
}

template struct field_instances<float>;
template struct field_instances<double>;

}  // namespace warpnest::kernels
