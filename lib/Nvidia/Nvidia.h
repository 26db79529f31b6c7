//===- Nvidia.h - What NVIDIA's chips register ------------------*- C++ -*-===//

#ifndef HEDDLE_NVIDIA_NVIDIA_H
#define HEDDLE_NVIDIA_NVIDIA_H

namespace heddle::nvidia {

void registerEmitter();
void registerBackend();

// Copy engines
void registerCpAsync();
void registerTma();

// Families of matrix instructions
void registerMmaSync();
void registerWgmma();

} // namespace heddle::nvidia

#endif // HEDDLE_NVIDIA_NVIDIA_H
