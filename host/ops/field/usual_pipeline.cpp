#include "host/ops/field/usual_pipeline.hpp"

#include "host/ops/field/solvers.hpp"

namespace warpnest::ops::field {
namespace {

fourier_form usual_lengths(const form& f) {
  return {f,
          {f.symmetry.by_pair != 0 ? 1 : fast_length(f, layer_axis), fast_length(f, row_axis),
           std::max<index_t>(2, fast_length(f, column_axis))}};
}

}  // namespace

usual_pipeline::usual_pipeline(const form& f, dtype precision, const core::call& args)
    : f_(usual_lengths(f)),
      precision_(precision),
      args_(args),
      points_(counter_of(f_.length).count),
      frequencies_(f_.length[layer_axis] * f_.length[row_axis] * f_.kept(column_axis)),
      arrays_(f.samples * f_.summed_layers() * f.components()),
      samples_(f.padded_samples(arrays_ / f.samples * points_)),
      forward_(precision, transform::kind::real_forward, {f_.length.begin(), f_.length.end()}, arrays_,
               {1, points_, f_.length[column_axis]}, {1, frequencies_, f_.kept(column_axis)}),
      inverse_(precision, transform::kind::real_inverse, {f_.length.begin(), f_.length.end()}, arrays_,
               {1, frequencies_, f_.kept(column_axis)}, {1, points_, f_.length[column_axis]}),
      padded_(args.constant<table_set>().owner, arrays_ * points_ * core::size_of(precision)),
      result_(args.constant<table_set>().owner, padded_.size()),
      sources_(args.constant<table_set>().owner, 2 * arrays_ * frequencies_ * core::size_of(precision)),
      fields_(args.constant<table_set>().owner, sources_.size()),
      spectra_(args.constant<table_set>().owner,
               2 * f_.planes() * f.symmetry.tables * frequencies_ * core::size_of(precision)),
      work_(args.constant<table_set>().owner, std::max(forward_.work_bytes(), inverse_.work_bytes())) {
  core::check(cudaMemsetAsync(padded_.data(), 0, padded_.size(), args.stream), "clearing a padded grid");
  const kernels::instance narrow =
      core::real_types::dispatch(precision, []<class T>(T) { return kernels::field_instances<T>::narrow(); });
  const void* const spectra = spectra_.data();
  transform_tables(f_, args.constant<table_set>(), 1, args.stream, [&](const kernels::circular_tables& part) {
    launch_over(narrow, 2 * part.count * frequencies_)
        .with_addresses({&part, static_cast<const void*>(&spectra)}, args.stream);
  });
}

void usual_pipeline::enqueue_transforms() {
  const form& f = f_.grid;
  core::real_types::dispatch(f.type, [&]<class T>(T) {
    const kernels::field_args<T> g = f.bind<T>(args_);
    const kernels::padded_grid<void> padded = grid_in<void>(padded_);
    launch_over(kernels::field_instances<T>::pad(precision_ == dtype::f64, f.is_batch()), f.samples * f.count())
        .with_addresses({&g, &padded, &samples_}, args_.stream);
  });
  forward_.enqueue(padded_.data(), sources_.data(), work_.data(), args_.stream, CUFFT_FORWARD);

  const std::array<const void*, 3> arrays{spectra_.data(), sources_.data(), fields_.data()};
  const auto layers = static_cast<unsigned>(f_.summed_layers());
  const core::launch multiply{
      core::real_types::dispatch(
          precision_, [&]<class T>(T) { return kernels::field_instances<T>::multiply_complex(f.is_batch()).function; }),
      static_cast<unsigned>(f.samples * ceil_div<index_t>(frequencies_, kernels::field_threads)) * layers,
      kernels::field_threads, 0};
  const auto address = [&](std::size_t i) { return static_cast<const void*>(&arrays[i]); };
  multiply.with_addresses({address(0), address(1), address(2), &f.symmetry, &layers, &frequencies_}, args_.stream);
  inverse_.enqueue(fields_.data(), result_.data(), work_.data(), args_.stream, CUFFT_INVERSE);
}

void usual_pipeline::enqueue_crop() {
  core::real_types::dispatch(precision_, [&]<class T>(T) {
    const kernels::field_args<T> g = f_.grid.bind<T>(args_);
    const kernels::padded_grid<T> padded = result<T>();
    launch_over(kernels::field_instances<T>::crop(f_.grid.is_batch()), f_.grid.samples * f_.grid.count())
        .with_addresses({&g, &padded, &samples_}, args_.stream);
  });
}

}  // namespace warpnest::ops::field
