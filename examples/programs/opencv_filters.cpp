// opencv_filters.py in C++. It knows nothing of lwstune.
//
//   g++ -O2 -I/usr/include/opencv4 opencv_filters.cpp -lopencv_imgproc -lopencv_core
//   ./a.out WIDTH HEIGHT FRAMES
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>

#include <chrono>
#include <cstdio>
#include <map>
#include <string>

int main(int argc, char** argv) {
  const bool has_sizes = argc == 4;
  const cv::Size size(has_sizes ? std::stoi(argv[1]) : 1920, has_sizes ? std::stoi(argv[2]) : 1080);
  const int frames = has_sizes ? std::stoi(argv[3]) : 100;
  cv::Mat pixels(size, CV_8UC3);
  cv::randu(pixels, 0, 256);
  cv::UMat frame, grey, small, mask, flipped;
  pixels.copyTo(frame);

  std::map<std::string, cv::UMat> results;
  auto start = std::chrono::steady_clock::now();
  for (int index = 0; index <= frames; ++index) {
    // The first frame has built the kernels.
    if (index == 1) start = std::chrono::steady_clock::now();
    cv::cvtColor(frame, grey, cv::COLOR_BGR2GRAY);
    cv::resize(frame, small, size * 2 / 3);
    cv::threshold(grey, mask, 128, 255, cv::THRESH_BINARY);
    cv::cvtColor(small, results["hsv"], cv::COLOR_BGR2HSV);
    cv::flip(mask, flipped, 1);
    cv::addWeighted(grey, 0.7, flipped, 0.3, 0, results["blend"]);
    cv::transpose(grey, results["transposed"]);
    cv::equalizeHist(grey, results["equalised"]);
    cv::ocl::finish();
  }
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  std::fprintf(stderr, "%.4f ms a frame\n", took.count() / frames);

  for (const auto& [name, result] : results) {
    const cv::Mat image = result.getMat(cv::ACCESS_READ);
    const std::string bytes(image.ptr<char>(), image.total() * image.elemSize());
    std::printf("%s %016zx\n", name.c_str(), std::hash<std::string>()(bytes));
  }
}
